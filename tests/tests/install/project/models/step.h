#pragma once

constexpr unsigned STEP = 1;
