// Two arguments may be one buffer, and a store of one type changes a load of another.
//! buffer data int[19] = 0..19
//! run twice(data, data) global 19 local 19
//! expect data = 768 771 774 777 780 783 786 789 792 795 798 801 804 807 810 813 816 819 822
kernel void twice(global int *words, global uchar *bytes) {
    size_t i = get_global_id(0);
    int sum = 0;
    for (int round = 0; round < 3; round++) {
        sum += words[i];
        bytes[4 * i + 1] += 1;
    }
    words[i] = sum;
}
