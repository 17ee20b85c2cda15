CXXFLAGS = -std=c++17 -O2 -MMD -MP
OBJECTS = main.o device.o mixer.o

sim: $(OBJECTS)
	$(CXX) $^ -lsystemc -o $@

-include $(OBJECTS:.o=.d)
