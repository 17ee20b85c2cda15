#error "no kernel can build this test"
