// A program that knows nothing of SystemC. It opens each library that it is given, and simulates
// with the last.
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char* argv[]) {
    void* library = NULL;
    for (int i = 1; i < argc; ++i)
        if (!(library = dlopen(argv[i], RTLD_LAZY | (i + 1 < argc ? RTLD_GLOBAL : RTLD_LOCAL))))
            return puts(dlerror()), 1;
    int status = ((int (*)(int, char**))dlsym(library, "sc_main"))(1, argv);
    return dlclose(library) || status;
}
