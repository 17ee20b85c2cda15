same/main.cpp
