// The host's files that a guest may use: the regular files under one folder.
//
// A path is followed from that folder one name at a time. No name may be `..` or a symbolic link,
// so nothing outside can be reached, whatever the folder holds.
#pragma once
#include <string>

namespace tweto::models {

class HostFolder {
public:
    // With an empty `path`, every file is refused.
    explicit HostFolder(const std::string& path);
    HostFolder(const HostFolder&) = delete;
    HostFolder& operator=(const HostFolder&) = delete;
    ~HostFolder();

    bool is_open() const { return root >= 0; }

    // Like the C library's functions. They fail with EXDEV for a path that is not allowed.
    int open(const std::string& path, int flags) const;
    int remove(const std::string& path) const;
    int rename(const std::string& from, const std::string& to) const;

private:
    // A file's name within the folder that holds it.
    struct Place {
        int folder = -1;
        std::string name;

        Place(int root, const std::string& path);
        Place(const Place&) = delete;
        ~Place();
    };

    const int root;
};

} // namespace tweto::models
