constexpr int STATUS = 7;
