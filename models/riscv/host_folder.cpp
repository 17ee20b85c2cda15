#include "host_folder.h"
#include <cerrno>
#include <cstdio>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace tweto::models {
namespace {

constexpr int AS_FOLDER = O_RDONLY | O_DIRECTORY | O_CLOEXEC;

// Whether the entry exists, and is neither a regular file nor a folder.
bool is_special(int folder, const std::string& name) {
    struct stat entry;
    return fstatat(folder, name.c_str(), &entry, AT_SYMLINK_NOFOLLOW) == 0 &&
           !S_ISREG(entry.st_mode) && !S_ISDIR(entry.st_mode);
}

void close_keeping_errno(int descriptor) {
    int error = errno;
    if (descriptor >= 0) close(descriptor);
    errno = error;
}

} // namespace

HostFolder::HostFolder(const std::string& path)
    : root(path.empty() ? -1 : ::open(path.c_str(), AS_FOLDER)) {}

HostFolder::~HostFolder() { close_keeping_errno(root); }

HostFolder::Place::Place(int root, const std::string& path) {
    errno = EXDEV;
    if (root < 0 || path.rfind('/', 0) == 0 || path.find('\0') != std::string::npos) return;
    folder = openat(root, ".", AS_FOLDER);
    for (size_t start = 0, end; folder >= 0; start = end + 1) {
        end = path.find('/', start);
        name = path.substr(start, end - start);
        int outer = folder;
        if (name == ".." || is_special(outer, name)) {
            folder = -1;
            errno = EXDEV;
        } else if (end == std::string::npos) {
            return;
        } else {
            folder = openat(outer, name.empty() ? "." : name.c_str(), AS_FOLDER | O_NOFOLLOW);
        }
        close_keeping_errno(outer);
    }
}

HostFolder::Place::~Place() { close_keeping_errno(folder); }

int HostFolder::open(const std::string& path, int flags) const {
    Place place(root, path);
    if (place.folder < 0) return -1;
    return openat(place.folder, place.name.c_str(), flags | O_NOFOLLOW | O_CLOEXEC, 0666);
}

int HostFolder::remove(const std::string& path) const {
    Place place(root, path);
    return place.folder < 0 ? -1 : unlinkat(place.folder, place.name.c_str(), 0);
}

int HostFolder::rename(const std::string& from, const std::string& to) const {
    Place source(root, from);
    if (source.folder < 0) return -1;
    Place destination(root, to);
    if (destination.folder < 0) return -1;
    return renameat(source.folder, source.name.c_str(), destination.folder,
                    destination.name.c_str());
}

} // namespace tweto::models
