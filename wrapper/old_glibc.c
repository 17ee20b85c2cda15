// The plugin's own copies of the functions that glibc 2.28 does not export. On x86-64 each is one
// system call, and the kernel's structures are the C library's.
#include <sys/syscall.h>

long syscall(long number, ...);

#define OWN __attribute__((weak, visibility("hidden")))

OWN int gettid(void) { return syscall(SYS_gettid); }
OWN int stat64(const char* path, void* status) { return syscall(SYS_stat, path, status); }
OWN int lstat64(const char* path, void* status) { return syscall(SYS_lstat, path, status); }
OWN int fstat64(int file, void* status) { return syscall(SYS_fstat, (long)file, status); }
OWN int stat(const char* path, void* status) { return stat64(path, status); }
OWN int fstat(int file, void* status) { return fstat64(file, status); }
