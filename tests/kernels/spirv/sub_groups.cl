// One call for each instruction of sub-groups and work-groups. The last sub-group is short.
//! options -cl-std=CL2.0
//! run core() global 44 local 22
//! run vote_and_ballot() global 22 local 22
//! run arithmetic() global 22 local 22
//! run shuffles() global 32 local 32
//! run collectives() global 6,4 local 3,4

kernel void core(void) {
    uint id = get_sub_group_local_id(), size = get_sub_group_size(), width = get_max_sub_group_size();
    CHECK(get_sub_group_id() * width + id == get_local_id(0));
    CHECK(get_num_sub_groups() == (21 + width) / width);
    CHECK(get_enqueued_num_sub_groups() == get_num_sub_groups());
    CHECK(size == min(width, 22 - get_sub_group_id() * width));
    sub_group_barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(sub_group_all(id < size));
    CHECK(!sub_group_all(id));
    CHECK(sub_group_any(id == 1));
    CHECK(sub_group_broadcast(id * 3, 1) == 3);
    CHECK(sub_group_broadcast((short2)(id, -id), 1).y == -1);
    CHECK(sub_group_reduce_add(1.5f) == 1.5f * size);
    CHECK(sub_group_reduce_min((int)id - 1) == -1);
    CHECK(sub_group_reduce_min(id - 1) == 0);
    CHECK(sub_group_reduce_max(id - 1) == UINT_MAX);
    CHECK(sub_group_reduce_max((char)(id - 1)) == size - 2);
    CHECK(sub_group_scan_inclusive_add(2) == 2 * id + 2);
    CHECK(sub_group_scan_exclusive_add(2L) == 2 * id);
    CHECK(sub_group_scan_inclusive_max(-(double)id) == 0);
}

kernel void vote_and_ballot(void) {
    uint id = get_sub_group_local_id(), size = get_sub_group_size();
    CHECK(get_sub_group_eq_mask().x == 1 << id && get_sub_group_lt_mask().x == (1 << id) - 1);
    CHECK(get_sub_group_le_mask().x == (2 << id) - 1);
    CHECK((get_sub_group_ge_mask().x ^ get_sub_group_gt_mask().x) == 1 << id);
    if (id % 2) {
        uint4 odd = sub_group_ballot(1);
        CHECK(odd.x == (0xaaaaaaaa & (uint)((1UL << size) - 1)));
        CHECK(!sub_group_elect() == (id != 1));
        CHECK(sub_group_non_uniform_all(id & 1));
        CHECK(!sub_group_non_uniform_any(id == 0));
        CHECK(sub_group_non_uniform_all_equal(id & 1));
        CHECK(sub_group_non_uniform_broadcast(id + 4, 1) == 5);
        CHECK(sub_group_broadcast_first(id) == 1);
        CHECK(sub_group_inverse_ballot(odd) && !sub_group_ballot_bit_extract(odd, 0));
        CHECK(sub_group_ballot_bit_count(odd) == size / 2);
        CHECK(sub_group_ballot_inclusive_scan(odd) == id / 2 + 1);
        CHECK(sub_group_ballot_exclusive_scan(odd) == id / 2);
        CHECK(sub_group_ballot_find_lsb(odd) == 1 && sub_group_ballot_find_msb(odd) == size - 1);
    }
}

kernel void arithmetic(void) {
    uint id = get_sub_group_local_id();
    CHECK(sub_group_clustered_reduce_add(id, 2) == (id | 1) * 2 - 1);
    CHECK(sub_group_clustered_reduce_logical_xor(id & 1, 2));
    if (id < 2) {
        CHECK(sub_group_non_uniform_reduce_mul(id + 2.0f) == 6);
        CHECK(sub_group_non_uniform_reduce_min(id - 1) == 0);
        CHECK(sub_group_non_uniform_reduce_max((int)id - 1) == 0);
        CHECK(sub_group_non_uniform_reduce_and(id + 2) == 2);
        CHECK(sub_group_non_uniform_reduce_or(id + 4) == 5);
        CHECK(sub_group_non_uniform_scan_inclusive_xor(3) == (id ? 0 : 3));
        CHECK(sub_group_non_uniform_scan_exclusive_mul(7) == (id ? 7 : 1));
        CHECK(!sub_group_non_uniform_reduce_logical_and(id));
        CHECK(sub_group_non_uniform_reduce_logical_or(id));
    }
}

kernel void shuffles(void) {
    uint id = get_sub_group_local_id(), size = get_sub_group_size();
    CHECK(sub_group_shuffle(id * 2.0f, size - 1 - id) == 2 * (size - 1 - id));
    CHECK(sub_group_shuffle_xor(id, 3) == (id ^ 3));
    uint before = sub_group_shuffle_up(id, 1), after = sub_group_shuffle_down(id, 1);
    CHECK((id == 0 || before == id - 1) && (id == size - 1 || after == id + 1));
}

kernel void collectives(void) {
    int id = get_local_linear_id();
    CHECK(work_group_all(id < 12));
    CHECK(work_group_any(id == 11));
    CHECK(work_group_broadcast(id, 2, 1) == 5);
    CHECK(work_group_reduce_add(id) == 66);
    CHECK(work_group_reduce_max(id - 1u) == UINT_MAX);
    CHECK(work_group_scan_inclusive_min(-(float)id) == -id);
    CHECK(work_group_scan_exclusive_add(1L) == id);
}
