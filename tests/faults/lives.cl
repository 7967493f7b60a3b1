// Accesses to variables whose lives have ended. The declaration in a block is marked too.

kernel void outlives_its_block(global int *in, global int *out) {
    int i = get_global_id(0), *chosen = in;
    if (i > 9) {
        int pair[2] = {i, -i}; // bounds
        chosen = pair;
    }
    out[i] = chosen[i & 1]; // bounds: whose block has ended
}

kernel void written_after_its_block(void) {
    int *last;
    {
        int count = 0; // bounds
        last = &count;
    }
    *last = 1; // bounds: write of 4 bytes at offset 0 of a private variable (4 bytes), whose block
}

kernel void left_by_break(global int *in, global int *out, int n) {
    int i = get_global_id(0), *best = &i;
    for (int k = 0; k < n; k++) {
        int candidate = in[k]; // bounds
        if (candidate > 40) {
            best = &candidate;
            break;
        }
    }
    out[get_global_id(0)] = *best; // bounds: whose block has ended
}

kernel void left_by_continue(global int *out, int n) {
    int sum = 0, *pending = &sum;
    for (int k = 0; k < n; *pending += k++) { // bounds: whose block has ended
        int skipped = 0; // bounds
        if (k == 9) {
            pending = &skipped;
            continue;
        }
        if (k == 10)
            break;
    }
    out[get_global_id(0)] = sum;
}

kernel void left_by_goto(global int *out) {
    int i = get_global_id(0), *found = &i;
    {
        int row[4] = {1, 2, 3, i}; // bounds
        for (int k = 0; k < 4; k++) {
            found = row + k;
            if (*found == 3)
                goto done;
        }
    }
done:
    out[i] = *found; // bounds: at offset 8
}

kernel void counter_of_a_loop(global int *out, int n) {
    int *counter;
    for (int k = 0; k < n; k++) { // bounds
        counter = &k;
    }
    out[get_global_id(0)] = *counter; // bounds: whose block has ended
}

typedef struct { int *sums[2]; } Targets;

__attribute__((noinline)) void add_to(Targets *targets, int which) {
    *targets->sums[which] = 1; // bounds: whose block has ended
}

kernel void kept_in_a_table(global int *out) {
    int i = get_global_id(0), even = 0;
    Targets targets = {{&even, &even}};
    if (i > 9) {
        int odd = 0; // bounds
        targets.sums[1] = &odd;
        add_to(&targets, 1);
    }
    add_to(&targets, i & 1);
    out[i] = even;
}

__attribute__((noinline)) void choose_pair(int **chosen, int number) {
    int pair[2] = {number, -number};
    if (number > 9)
        *chosen = pair;
}

kernel void sometimes_outlives_its_function(global int *in) {
    int i = get_global_id(0), *chosen = in + i;
    choose_pair(&chosen, i);
    *chosen = 1; // bounds: write of 4 bytes at offset 0 of a private variable (8 bytes), whose function
}

int *digits_of(int number) {
    int digits[2] = {number % 10, number / 10};
    return digits;
}

kernel void variable_of_a_returned_function(global int *out) {
    int i = get_global_id(0);
    out[i] = digits_of(i)[i & 1]; // bounds: whose function has returned
}

typedef struct { int count, *items; } List;

void make_list(List *list, int first) {
    int items[4] = {first, 1, 2, 3};
    list->items = items;
    list->count = list->items[first & 3];
}

kernel void left_behind_in_a_struct(global int *out) {
    List list;
    make_list(&list, get_global_id(0));
    out[get_global_id(0)] = list.items[list.count & 3]; // bounds: whose function has returned
}

// The rest are sound.

kernel void used_before_each_end(global int *in, global int *out, int n) {
    int i = get_global_id(0), sum = 0, *next = &sum;
    Targets targets = {{&sum, &sum}};
    for (int k = 0; k < n; k++) {
        int own[2] = {k, i};
        next = targets.sums[1] = own + (k & 1);
        add_to(&targets, k & 1);
        sum += *next;
        if (k % 3 == 0)
            continue;
        if (in[k] > i)
            break;
    }
    add_to(&targets, 0);
    out[i] = sum;
}

kernel void entered_past_its_declaration(global int *out, int n) {
    int sum = 0, *spare[2];
    for (int k = 0; k < n; k++) {
        switch (k & 1) {
            int scratch[2];
        case 0:
            spare[k / 2 & 1] = scratch;
            *spare[k / 2 & 1] = k;
            sum += scratch[0];
            break;
        }
    }
    out[get_global_id(0)] = sum;
}

kernel void jumps_within_its_block(global int *out) {
    int i = get_global_id(0), *seen = 0;
    {
    again:;
        if (seen)
            *seen = 2;
        int value = 1;
        if (!seen) {
            seen = &value;
            goto again;
        }
        out[i] = *seen;
    }
}
