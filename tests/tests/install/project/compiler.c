const char* c_compiler(void) {
#ifdef __clang__
    return "clang";
#else
    return "gcc";
#endif
}
