AC_INIT([platform], [1])
AC_CONFIG_HEADERS([config.h])
AC_PROG_CC
AC_PROG_CXX
AC_CHECK_FUNCS([sc_elab_and_sim no_such_function])
AC_LANG([C++])
AC_CHECK_LIB([systemc], [sc_elab_and_sim])
AC_CHECK_FUNCS([dlclose no_other_function])
AC_OUTPUT
