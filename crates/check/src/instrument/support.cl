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
// the bits in which stamps of other groups differ, if those groups share the memory.
static bool unordered(ulong other, ulong own, ulong strangers)
{
    ulong difference = other ^ own;
    bool neighbour = (difference >> EPOCH_SHIFT == 0) & ((difference & RIVALS) != 0);
    return (other != 0) & (neighbour | ((difference & strangers) != 0));
}

static bool races(ulong other, ulong own, ulong strangers)
{
    return unordered(other, own, strangers) & ((other & own & ATOMIC) == 0);
}

// Nothing is known of what a group that has acquired comes after.
OUT_OF_LINE void __conflict(local ulong *state, uint alarm, uint site, uint object, long offset,
                            ulong other)
{
    if (!state[ACQUIRED])
        __alarm(alarm, site, object, offset, other);
}

// The parameters of the functions that follow an access.
#define ACCESS                                                                                     \
    local ulong *state, global ulong *cells, ulong plane, uint count, ulong own, ulong strangers,  \
        uint site, uint object, long offset

// The lanes of a vector all look at a cell before any of them writes to it. They find each other
// by looking again.
#define AGAIN(cell) (*(volatile global ulong *)&(cell))

// Part of a vector or struct may well be unwritten. Here `strangers` tells what earlier groups left.
void __expect_written(ACCESS)
{
    bool is_written = false;
    for (uint i = 0; i < count; i++)
        is_written |= (cells[i] != 0) & (((cells[i] ^ own) & strangers) == 0);
    if (!is_written)
        __alarm(ALARM_UNWRITTEN, site, object, offset, 0);
}

// Two readers are kept, so that whoever writes next is not both of them.
void __note_read(ACCESS)
{
    global ulong *first = cells + plane, *second = first + plane;
    ulong other = 0;
    for (uint i = 0; i < count; i++) {
        other = races(cells[i], own, strangers) ? cells[i] : other;
        if (!unordered(first[i], own, strangers))
            first[i] = own;
        if (unordered(AGAIN(first[i]), own, strangers) & !unordered(second[i], own, strangers))
            second[i] = own;
    }
    if (other != 0)
        __conflict(state, ALARM_RACE, site, object, offset, other);
}

// Gives a plain write that races with this one unless both store the same, or else 0.
ulong __before_write(ACCESS)
{
    global ulong *first = cells + plane, *second = first + plane;
    ulong other = 0, writer = 0;
    for (uint i = 0; i < count; i++) {
        ulong last = races(cells[i], own, strangers) ? cells[i] : 0;
        bool is_plain = ((last | own) & ATOMIC) == 0;
        writer = is_plain & (last != 0) ? last : writer;
        other = !is_plain & (last != 0) ? last : other;
        other = races(second[i], own, strangers) ? second[i] : other;
        other = races(first[i], own, strangers) ? first[i] : other;
    }
    if (other != 0)
        __conflict(state, ALARM_RACE, site, object, offset, other);
    return writer;
}

// Gives a write that has come between, or else 0. It follows the store, so that a thread that sees
// the stamp sees the value too.
ulong __after_write(ACCESS)
{
    ulong writer = 0;
    for (uint i = 0; i < count; i++) {
        if (own & ATOMIC) {
            // Threads that share a counter need not fight over its cell too.
            if (!unordered(cells[i], own, strangers))
                cells[i] = own;
        } else {
            AGAIN(cells[i]) = own;
            ulong last = AGAIN(cells[i]);
            writer = races(last, own, strangers) ? last : writer;
        }
    }
    return writer;
}
