#error "same.f does not list this file"
