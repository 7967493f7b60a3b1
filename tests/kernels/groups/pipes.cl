// unchecked: pipe
//! options -cl-std=CL3.0
//! buffer wrong int[1]
//! pipe p packets 100 size 4
//! buffer seen int[200]
//! buffer failed int[1]

// Exactly those writes and reads fail that must, and the ring wraps.
//! run send(p, failed, int 0) global 70
//! run holds(p, wrong, uint 70)
//! run receive(p, failed, seen) global 75 local 25
//! expect failed = 5
//! run send(p, failed, int 70) global 100 local 20
//! run send(p, failed, int 199) global 40
//! run holds(p, wrong, uint 100)
//! run receive(p, failed, seen) global 128
//! expect failed = 73
//! expect seen = 1*170 0*30

//! run in_order(p, p, wrong)
//! run send_runs(p, wrong) global 40 local 8
//! run receive_runs(p, wrong)
//! run holds(p, wrong, uint 0)
//! expect wrong = 0

//! pipe records packets 40 size 48
//! pipe bytes packets 40 size 3
//! run send_structs(records, bytes) global 40
//! run receive_structs(records, bytes, wrong) global 40
//! run misuse(bytes, p, wrong)
//! expect wrong = 0
#include "expect.h"

kernel void send(write_only pipe int p, global int *failed, int first) {
    int value = first + get_global_id(0);
    if (write_pipe(p, &value) < 0)
        atomic_inc(failed);
}

kernel void receive(pipe int p, global int *failed, global int *seen) {
    int value = -1;
    int status = read_pipe(p, &value);
    CHECK((status < 0) == (value == -1));
    atomic_inc(status == 0 ? &seen[value] : failed);
}

kernel void holds(pipe int p, global int *wrong, uint count) {
    int line = 0;
    EXPECT(get_pipe_num_packets(p) == count && get_pipe_max_packets(p) == 100);
    REPORT();
}

// Packets come out in the order of their reservations, however those were committed.
kernel void in_order(write_only pipe int out, read_only pipe int in, global int *wrong) {
    local int shared;
    int line = 0, values[] = {10, 11, 12}, got;
    reserve_id_t first = reserve_write_pipe(out, 2), second = reserve_write_pipe(out, 1);
    EXPECT(!is_valid_reserve_id(reserve_write_pipe(out, 98)));
    EXPECT(!is_valid_reserve_id(reserve_write_pipe(out, UINT_MAX)));
    EXPECT(write_pipe(out, second, 0, &values[2]) == 0);
    commit_write_pipe(out, second);
    EXPECT(read_pipe(in, &got) < 0);
    write_pipe(out, first, 1, &values[1]);
    write_pipe(out, first, 0, &values[0]);
    commit_write_pipe(out, first);

    reserve_id_t none = reserve_read_pipe(in, 0);
    EXPECT(is_valid_reserve_id(none) && !is_valid_reserve_id(CLK_NULL_RESERVE_ID));
    commit_read_pipe(in, none);
    for (int i = 0; i < 3; i++)
        EXPECT(read_pipe(in, &shared) == 0 && shared == values[i]);
    REPORT();
}

// 33 runs of three fit. Those that do not must leave room for one more packet.
kernel void send_runs(write_only pipe int p, global int *wrong) {
    int line = 0;
    reserve_id_t id = reserve_write_pipe(p, 3);
    if (is_valid_reserve_id(id)) {
        for (int i = 2; i >= 0; i--) {
            int value = 3 * get_global_id(0) + i;
            EXPECT(write_pipe(p, id, i, &value) == 0);
        }
        commit_write_pipe(p, id);
    } else {
        int single = -1;
        write_pipe(p, &single);
    }
    REPORT();
}

kernel void receive_runs(pipe int p, global int *wrong) {
    int line = 0, a, b;
    // The single packet may lie between any two runs.
    EXPECT(get_pipe_num_packets(p) == 100);
    while (read_pipe(p, &a) == 0) {
        if (a < 0)
            continue;
        reserve_id_t id = reserve_read_pipe(p, 2);
        EXPECT(read_pipe(p, id, 1, &b) == 0 && b == a + 2);
        EXPECT(read_pipe(p, id, 0, &b) == 0 && b == a + 1);
        commit_read_pipe(p, id);
    }
    REPORT();
}

typedef struct {
    char tag;
    float4 position;
    long weight;
} Record;

typedef struct {
    uchar r, g, b;
} Colour;

kernel void send_structs(write_only pipe Record records, write_only pipe Colour colours) {
    int i = get_global_id(0);
    Record record = {i, (float4)(i, 1, 2, -i), (long)i << 40};
    Colour colour = {i, i + 1, i + 2};
    write_pipe(records, &record);
    write_pipe(colours, &colour);
}

__attribute__((noinline)) int next(pipe Record records, Record *record) {
    return read_pipe(records, record);
}

kernel void receive_structs(pipe Record records, pipe Colour colours, global int *wrong) {
    int line = 0;
    Record r;
    Colour c;
    EXPECT(next(records, &r) == 0 && read_pipe(colours, &c) == 0);
    EXPECT(all(r.position == (float4)(r.tag, 1, 2, -r.tag)) && r.weight == (long)r.tag << 40);
    EXPECT(c.g == c.r + 1 && c.b == c.r + 2);
    REPORT();
}

// These are undefined, and must only stay inside the pipe.
kernel void misuse(write_only pipe long16 small, write_only pipe int p, global int *wrong) {
    int line = 0;
    long16 large = 0;
    EXPECT(write_pipe(small, &large) < 0);
    EXPECT(write_pipe(p, CLK_NULL_RESERVE_ID, 0, wrong) < 0);
    EXPECT(write_pipe(p, reserve_write_pipe(p, 2), 2, wrong) < 0);
    commit_write_pipe(p, CLK_NULL_RESERVE_ID);
    REPORT();
}
