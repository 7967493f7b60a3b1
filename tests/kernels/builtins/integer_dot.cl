kernel void products(void) {
    volatile uint a = 0xff80027f, b = 0x80ff03fe;
    CHECK(dot(as_uchar4(a), as_uchar4(b)) == 97544 && dot_4x8packed_uu_uint(a, b) == 97544);
    CHECK(dot(as_char4(a), as_char4(b)) == 8 && dot_4x8packed_ss_int(a, b) == 8);
    CHECK(dot(as_uchar4(a), as_char4(b)) == -33016 && dot_4x8packed_us_int(a, b) == -33016);
    CHECK(dot(as_char4(a), as_uchar4(b)) == -504 && dot_4x8packed_su_int(a, b) == -504);
    CHECK(sizeof(dot(2, 3.0)) == sizeof(double));
}

kernel void saturation(void) {
    volatile uint a = 0xff80027f, b = 0x80ff03fe;
    CHECK(dot_acc_sat(as_uchar4(a), as_uchar4(b), INT_MAX) == 97544u + INT_MAX);
    CHECK(dot_acc_sat_4x8packed_uu_uint(a, b, UINT_MAX - 5) == UINT_MAX);
    CHECK(dot_acc_sat(as_char4(a), as_char4(b), INT_MAX - 7) == INT_MAX);
    CHECK(dot_acc_sat_4x8packed_us_int(a, b, INT_MIN + 5) == INT_MIN);
    CHECK(dot_acc_sat(as_char4(a), as_uchar4(b), 4) == -500);
}
