// What checked code calls. The capitals are defined from `layout.rs`, which explains the stamps.

#define OUT_OF_LINE __attribute__((noinline))

void __serve(ulong *record);

OUT_OF_LINE void __alarm(uint alarm, uint site, uint object, long offset, ulong detail)
{
    size_t group = get_group_id(2) * get_num_groups(1) + get_group_id(1);
    group = group * get_num_groups(0) + get_group_id(0);
    ulong record[RECORD_WORDS] = {alarm, site, object, offset, detail, group, get_local_linear_id()};
    __serve(record);
}

// Most sites need no more than this, and each argument adds code to every one of them.
OUT_OF_LINE void __refuse(uint site, uint object, long offset)
{
    __alarm(ALARM_ACCESS, site, object, offset, 0);
}

// The group's first work-item is among the first to run.
void __start_group(constant ulong *table, local ulong *state)
{
    if (get_local_linear_id() != 0)
        return;
    state[ACQUIRED] = state[COPY_SITE] = state[COPY_SUM] = state[UNAWAITED] = 0;
    local ulong *marks = state + STATE_BYTES / 8;
    for (ulong i = 0; i < table[LOCAL_MARKS] / 8; i += 4)
        marks[i] = marks[i + 1] = marks[i + 2] = marks[i + 3] = 0;
}

// It is inlined once the calls that are not needed have been dropped.
OUT_OF_LINE void __check_index(ulong index, ulong count, uint site)
{
    if (index >= count)
        __alarm(ALARM_INDEX, site, 0, index, count);
}

// Its calls become those of `__note_copy`, once a function has the state.
OUT_OF_LINE void __herald_copy(ulong arguments, uint site, ulong begun, ulong ended) {}

// Its calls become those of `__note_packets`.
OUT_OF_LINE void __herald_packets(ulong reservation, long sign) {}

// Its argument goes into the weight of the barriers that follow.
OUT_OF_LINE void __herald_passes(ulong passes) {}

// Its calls become stores of `news` to the byte after the variable.
OUT_OF_LINE void __herald_life(private void *variable, uint news) {}

// Its result gets the marks of `like`.
OUT_OF_LINE float4 __marked_like(float4 value, float4 like)
{
    return value;
}

// The first work-item takes from the sum all that the others should add.
void __note_copy(local ulong *state, ulong arguments, uint site, ulong begun, ulong ended)
{
    if (get_local_linear_id() == 0) {
        state[COPY_SITE] = begun != 0 || state[COPY_SITE] == 0 ? site + 1 : state[COPY_SITE];
        state[UNAWAITED] = (state[UNAWAITED] | begun) & ~ended;
        arguments *= 1 - get_local_size(0) * get_local_size(1) * get_local_size(2);
    }
    atom_add(state + COPY_SUM, arguments);
}

void __end_copies(local ulong *state, uint is_wait)
{
    if (get_local_linear_id() != 0)
        return;
    if (is_wait && state[COPY_SITE] != 0 && state[COPY_SUM] != 0)
        __alarm(ALARM_COPY, state[COPY_SITE] - 1, 0, 0, 0);
    if (!is_wait && state[UNAWAITED] != 0)
        __alarm(ALARM_UNAWAITED, 0, 0, state[UNAWAITED], 0);
    state[COPY_SITE] = state[COPY_SUM] = 0;
}

// As in the library's `pipe.cl`. An invalid reservation has no packets.
static uint packets_of(ulong reservation)
{
    uint count = (uint)(reservation >> 32) - 1;
    return count < INT_MAX ? count : 0;
}

void __note_packets(constant ulong *table, ulong reservation, long sign)
{
    atom_add((global long *)((ulong)table + 8 * OPEN_PACKETS), sign * packets_of(reservation));
}

// A pipe starts with the size of its packets.
void __check_packet(global uint *pipe_start, ulong reservation, uint index, uint size, uint site)
{
    uint count = packets_of(reservation);
    if (size > *pipe_start)
        __alarm(ALARM_PACKET_SIZE, site, 0, size, *pipe_start);
    if (count != 0 && index >= count)
        __alarm(ALARM_PACKET, site, 0, index, count);
}

// The rules are in the order of their words in `explain.rs`. A call with no sampler passes 0. The
// sign is -1 for a function of signed integers, 1 for one of unsigned integers, and else 0.
void __check_image(uint site, ulong address, uint type, uint sampler, bool integer_colour,
                   bool integer_place, int sign)
{
    bool has_integers = (type >= CLK_SIGNED_INT8) & (type <= CLK_UNSIGNED_INT32);
    bool has_floats = !has_integers & (type <= CLK_UNORM_INT_101010_2);
    bool is_linear = sampler & CLK_FILTER_LINEAR, is_normal = sampler & CLK_NORMALIZED_COORDS_TRUE;
    bool repeats = (sampler & (CLK_ADDRESS_REPEAT | CLK_ADDRESS_MIRRORED_REPEAT)) >= CLK_ADDRESS_REPEAT;
    uint broken = (!integer_colour & has_integers) | (integer_colour & has_floats) << 1 |
                  (integer_colour & is_linear) << 2 |
                  (integer_place & (is_linear | is_normal | repeats)) << 3 | (repeats & !is_normal) << 4 |
                  (has_integers & (type >= CLK_UNSIGNED_INT8) & (sign < 0)) << 5 |
                  (has_integers & (type < CLK_UNSIGNED_INT8) & (sign > 0)) << 6;
    if (broken != 0)
        __alarm(ALARM_IMAGE, site, ctz(broken), 0, address);
}

static ulong place(ulong object, ulong offset)
{
    return object << ADDRESS_BITS | (offset & ((1ul << ADDRESS_BITS) - 1));
}

// The object with a fixed address that `address` is in or just past, and the offset there.
OUT_OF_LINE ulong __find(constant ulong *table, ulong address)
{
    constant ulong *list = table + table[ADDRESSES];
    uint count = table[ADDRESS_COUNT], found = 0;
    // The list opens with the null page, so some entry always starts at or below the address.
    for (; count > 1; count -= count / 2) {
        uint middle = found + count / 2;
        found = list[3 * middle] <= address ? middle : found;
    }
    // Where two objects touch, the end of one cannot be told from the start of the other.
    if (found > 0 && address == list[3 * found] && address == list[3 * found - 2])
        return place(TRUSTED, MIDDLE + address % ALIGNMENT);
    if (address <= list[3 * found + 1])
        return place(list[3 * found + 2], address - list[3 * found]);
    return place(WILD, address);
}

// The same, looking first among the private and local objects in the work-item's directory.
OUT_OF_LINE ulong __find_near(constant ulong *table, ulong *directory, uint count, ulong address)
{
    for (uint i = 0; i < count; i++) {
        ulong object = directory[i] >> ADDRESS_BITS, offset = address - place(0, directory[i]);
        if (object != 0 && offset <= table[HEADER_WORDS + object * OBJECT_WORDS + READABLE])
            return place(object, offset);
    }
    return __find(table, address);
}

// Whether nothing orders the access with the stamp `other` and this work-item's. `strangers` has
// the bits in which stamps of other groups differ, if those groups share the memory. Those of
// neighbours differ in no higher bits than their ids, and by `NEAREST` at least unless they are of one
// sub-group that has barriers. A copy since the last wait is still under way.
static bool unordered(local ulong *state, ulong other, ulong own, ulong strangers)
{
    ulong difference = other ^ own;
    bool neighbour = difference - NEAREST < (1ul << EPOCH_SHIFT) - NEAREST;
#if STEP_MASK
    neighbour |= (difference - ITEM < NEAREST - ITEM) & ((difference & STEP_MASK) == 0) &
                 ((own & STEP_MASK) != STEP_MASK);
#endif
#if LONG_COPIES
    ulong waited = state[WAITED + (strangers != 0)] >> EPOCH_SHIFT;
    neighbour |= ((other & (SHARED | ATOMIC)) == SHARED) &
                 ((other >> EPOCH_SHIFT) - waited < (own >> EPOCH_SHIFT) - waited);
#endif
    return neighbour | (((difference & strangers) != 0) & (other != 0));
}

static bool races(local ulong *state, ulong other, ulong own, ulong strangers)
{
    return unordered(state, other, own, strangers) & ((other & own & ATOMIC) == 0);
}

// Nothing is known of what a group that has acquired comes after.
OUT_OF_LINE void __conflict(local ulong *state, uint alarm, uint site, uint object, long offset,
                            ulong other)
{
    if (!state[ACQUIRED])
        __alarm(alarm, site, object, offset, other);
}

// The parameters of the functions that follow an access. Those are compiled for each space that
// `CELL` can be in. They only test for trouble, and leave finding it to functions out of line. `late`
// stands for `own` in the planes of readers.
#define ACCESS                                                                                     \
    local ulong *state, CELL *cells, ulong plane, uint count, ulong own, ulong late,               \
        ulong strangers, uint site, uint object, long offset
#define PASS_ON state, cells, plane, count, own, late, strangers, site, object, offset

// The lanes of a vector all look at a cell before any of them writes to it. They find each other
// by looking again.
#define AGAIN(cell) (*(volatile CELL *)&(cell))

// Whether another work-item has written where an atomic operation has just read.
bool __is_shared(ACCESS)
{
    ulong last = AGAIN(cells[0]);
    return ((last & SHARED) != 0) | unordered(state, last, own, strangers);
}

// It comes before the write, so that of two threads the one that writes second sees both stamps.
// One whose scope `is_narrow` is no atomic operation to other groups.
void __note_atomic(ACCESS, bool is_narrow)
{
    CELL *first = cells + plane, *second = first + plane;
    ulong other = 0;
    for (uint i = 0; i < count; i++) {
        ulong last = AGAIN(cells[i]);
        bool is_foreign = (last != 0) & (((last ^ own) & strangers) != 0);
        other = races(state, last, own, strangers) | (is_narrow & is_foreign) ? last : other;
        other = races(state, second[i], late, strangers) ? second[i] : other;
        other = races(state, first[i], late, strangers) ? first[i] : other;
        bool is_contended = unordered(state, last, own, strangers);
        if (!is_contended & ((last & ~SHARED) != own)) {
            // A plain write goes on racing with other groups, as a reader would.
            if ((last != 0) & ((last & ATOMIC) == 0))
                second[i] = last;
            is_contended = atom_cmpxchg(cells + i, last, own | (last & SHARED)) != last;
        }
        // Threads that share a counter need not fight over its cell too.
        if (is_contended & ((last & SHARED) == 0))
            atom_or(cells + i, SHARED);
    }
    if (other != 0)
        __conflict(state, ALARM_RACE, site, object, offset, other);
}

OUT_OF_LINE void __blame_writers(local ulong *state, CELL *cells, uint count, ulong own,
                                 ulong strangers, uint site, uint object, long offset)
{
    ulong other = 0;
    for (uint i = 0; i < count; i++)
        other = races(state, cells[i], own, strangers) ? cells[i] : other;
    if (other != 0)
        __conflict(state, ALARM_RACE, site, object, offset, other);
}

// Two readers are kept, so that whoever writes next is not both of them.
void __note_read(ACCESS)
{
    CELL *first = cells + plane, *second = first + plane;
    bool is_written = false;
    for (uint i = 0; i < count; i++) {
        is_written |= unordered(state, cells[i], own, strangers);
        if (!unordered(state, first[i], late, strangers))
            first[i] = late;
        if (unordered(state, AGAIN(first[i]), late, strangers) && !unordered(state, AGAIN(second[i]), late, strangers))
            second[i] = late;
    }
    if (is_written)
        __blame_writers(state, cells, count, own, strangers, site, object, offset);
}

// The driver knows which argument each site writes through.
void __note_alias(ACCESS)
{
    if ((cells[0] != 0) & !unordered(state, cells[0], own, strangers))
        __alarm(ALARM_ALIAS, site, object, offset, cells[0]);
}

// Reports what races with a write, but gives a plain write, which may have stored the same.
OUT_OF_LINE ulong __blame_all(ACCESS, uint planes)
{
    ulong other = 0, writer = 0;
    for (uint i = 0; i < count; i++) {
        ulong last = unordered(state, cells[i], own, strangers) ? cells[i] : 0;
        bool is_plain = (last & ATOMIC) == 0;
        writer = is_plain & (last != 0) ? last : writer;
        other = is_plain ? other : last;
        for (uint p = planes - 1; p > 0; p--)
            other = unordered(state, cells[p * plane + i], late, strangers) ? cells[p * plane + i] : other;
    }
    if (other != 0)
        __conflict(state, ALARM_RACE, site, object, offset, other);
    return writer;
}

// Gives a plain write that races with this one unless both store the same, or else 0.
ulong __before_write(ACCESS)
{
    CELL *first = cells + plane, *second = first + plane;
    bool is_met = false;
    for (uint i = 0; i < count; i++) {
        is_met |= unordered(state, cells[i], own, strangers) | unordered(state, first[i], late, strangers) |
                  unordered(state, second[i], late, strangers);
    }
    return is_met ? __blame_all(PASS_ON, PLANES) : 0;
}

// The same, where no reader can have left a stamp.
ulong __before_unread_write(ACCESS)
{
    bool is_met = false;
    for (uint i = 0; i < count; i++)
        is_met |= unordered(state, cells[i], own, strangers);
    return is_met ? __blame_all(PASS_ON, 1) : 0;
}

// Gives a write that has come between, or else 0. It follows the store, so that a thread that sees
// the stamp sees the value too.
ulong __after_write(ACCESS)
{
    bool is_met = false;
    for (uint i = 0; i < count; i++) {
        AGAIN(cells[i]) = own;
        is_met |= AGAIN(cells[i]) != own;
    }
    return is_met ? __blame_all(PASS_ON, 1) : 0;
}
