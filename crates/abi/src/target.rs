//! What a CPU has, and what operations cost there.
//!
//! Whatever chooses between two ways of making code asks a [`Target`], and asks for the ability or
//! the cost that it cares about, not for the name of the instruction set.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// A set of vector instructions. Each of x86's has all of the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Isa {
    /// Any x86-64 CPU.
    Sse2,
    /// With SSSE3, SSE4.1, SSE4.2 and POPCNT.
    Sse4,
    /// With FMA, F16C, BMI1, BMI2 and LZCNT.
    Avx2,
    /// Its parts F, CD, BW, DQ and VL.
    Avx512,
    /// Any 64-bit ARM CPU.
    Neon,
}

/// Where the truth of each lane is held.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Masks {
    /// In a vector register, as lanes that are all ones or all zeros. Those must be as wide as the
    /// lanes that they select.
    Vectors,
    /// In a register of its own, as one bit for each lane.
    Bits,
}

/// The parts of AVX-512 that not every CPU with it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Extensions(u8);

impl Extensions {
    /// What Skylake's servers have.
    pub const NONE: Extensions = Extensions(0);
    /// Sums of products of bytes and shorts, from Cascade Lake on.
    pub const VNNI: Extensions = Extensions(1);
    /// Permutes of bytes across registers.
    pub const VBMI: Extensions = Extensions(2);
    /// Products of 52 bits.
    pub const IFMA: Extensions = Extensions(4);
    /// Counts of the set bits of each lane.
    pub const VPOPCNTDQ: Extensions = Extensions(8);
    /// What Ice Lake and Zen 4 have.
    pub const ALL: Extensions = Extensions(15);

    const NAMED: [(&str, Extensions); 4] = [
        ("vnni", Extensions::VNNI),
        ("vbmi", Extensions::VBMI),
        ("ifma", Extensions::IFMA),
        ("vpopcntdq", Extensions::VPOPCNTDQ),
    ];

    fn has(self, part: Extensions) -> bool {
        self.0 & part.0 != 0
    }

    fn with(self, part: Extensions, is_there: bool) -> Extensions {
        Extensions(self.0 | if is_there { part.0 } else { 0 })
    }
}

/// The machine that code is made for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Target {
    /// The instructions.
    pub isa: Isa,
    /// The size of the vector registers that are used: 16, 32 or 64.
    pub register_bytes: u16,
    /// Whether there is a fused multiply-add.
    pub fma: bool,
    /// Whether to use gather instructions, and not a load for each lane.
    pub gathers: bool,
    /// The same for scatters.
    pub scatters: bool,
    /// None, unless it is AVX-512.
    pub extensions: Extensions,
}

/// What operations cost, in simple instructions on one register.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Costs {
    /// Each lane of a gather.
    pub gathered_lane: f32,
    /// Each lane of a scatter.
    pub scattered_lane: f32,
    /// Each lane of what is done one lane after the other, like an atomic operation or a call.
    pub serial_lane: f32,
    /// An atomic operation on a place that all threads use.
    pub contended_atomic: f32,
    /// A branch that splits the lanes: making the masks, and testing them.
    pub divergent_branch: f32,
}

impl Target {
    /// The first x86-64 CPUs, and the default one of most emulators.
    pub const SSE2: Target = Target {
        isa: Isa::Sse2,
        register_bytes: 16,
        fma: false,
        gathers: false,
        scatters: false,
        extensions: Extensions::NONE,
    };
    /// x86-64 from Nehalem and Bulldozer on.
    pub const SSE4: Target = Target { isa: Isa::Sse4, ..Target::SSE2 };
    /// x86-64 from Haswell and Zen on.
    pub const AVX2: Target =
        Target { isa: Isa::Avx2, register_bytes: 32, fma: true, gathers: true, ..Target::SSE2 };
    /// Skylake's servers, whose clock drops with 512 bits.
    pub const AVX512_256: Target = Target { isa: Isa::Avx512, scatters: true, ..Target::AVX2 };
    /// x86-64 from Ice Lake and Zen 4 on.
    pub const AVX512: Target =
        Target { register_bytes: 64, extensions: Extensions::ALL, ..Target::AVX512_256 };
    /// 64-bit ARM.
    pub const NEON: Target = Target { isa: Isa::Neon, fma: true, ..Target::SSE2 };

    /// The targets that have a name.
    pub const NAMED: [(&str, Target); 6] = [
        ("sse2", Target::SSE2),
        ("sse4", Target::SSE4),
        ("avx2", Target::AVX2),
        ("avx512-256", Target::AVX512_256),
        ("avx512", Target::AVX512),
        ("neon", Target::NEON),
    ];

    /// The CPU that this runs on.
    #[cfg(target_arch = "x86_64")]
    pub fn host() -> Target {
        use std::arch::is_x86_feature_detected as has;
        let has_sse4 = has!("ssse3") && has!("sse4.1") && has!("sse4.2") && has!("popcnt");
        let has_bits = has!("bmi1") && has!("bmi2") && has!("lzcnt");
        let has_avx2 = has_sse4 && has_bits && has!("avx2") && has!("fma") && has!("f16c");
        // On Intel's cores from Skylake to Tiger Lake, the microcode against Gather Data Sampling
        // makes a gather about three times as slow as a load for each lane. A process cannot ask for
        // that, so this goes by features that those cores lack: Intel's later ones have AVX-VNNI, and
        // AMD's have SSE4a.
        let gathers = has!("avxvnni") || has!("sse4a");
        let has_avx512 = has_avx2
            && (has!("avx512f") && has!("avx512cd") && has!("avx512bw"))
            && (has!("avx512dq") && has!("avx512vl"));
        // AMD's scatters are slower than a store for each lane.
        let scatters = !has!("sse4a");
        let extensions = (Extensions::NONE.with(Extensions::VNNI, has!("avx512vnni")))
            .with(Extensions::VBMI, has!("avx512vbmi"))
            .with(Extensions::IFMA, has!("avx512ifma"))
            .with(Extensions::VPOPCNTDQ, has!("avx512vpopcntdq"));
        match () {
            // Ice Lake and Zen 4 brought VBMI2.
            _ if has_avx512 && has!("avx512vbmi2") => {
                Target { gathers, scatters, extensions, ..Target::AVX512 }
            }
            _ if has_avx512 => Target { gathers, scatters, extensions, ..Target::AVX512_256 },
            _ if has_avx2 => Target { gathers, ..Target::AVX2 },
            _ if has_sse4 => Target { fma: has!("avx") && has!("fma"), ..Target::SSE4 },
            _ => Target::SSE2,
        }
    }

    /// The CPU that this runs on.
    #[cfg(not(target_arch = "x86_64"))]
    pub fn host() -> Target {
        Target::NEON
    }

    /// The same CPU with only the instructions and registers of `cap`, if it has that set of them.
    pub fn capped(self, cap: Target) -> Option<Target> {
        let (gathers, scatters) = (self.gathers && cap.gathers, self.scatters && cap.scatters);
        let is_within = cap.isa <= self.isa && (cap.isa == Isa::Neon) == (self.isa == Isa::Neon);
        let extensions = Extensions(self.extensions.0 & cap.extensions.0);
        is_within.then_some(Target { gathers, scatters, extensions, ..cap })
    }

    /// The same CPU, on registers of at most 256 bits.
    pub fn on_256_bits(self) -> Target {
        Target { register_bytes: self.register_bytes.min(32), ..self }
    }

    /// The same CPU, as far as a back end uses it that knows only 128-bit registers.
    pub fn on_128_bits(self) -> Target {
        let isa = if self.is_wide() { Isa::Sse4 } else { self.isa };
        Target { isa, fma: self.fma, ..Target::SSE2 }
    }

    /// Whether its registers have more than 128 bits.
    pub fn is_wide(self) -> bool {
        self.register_bytes > 16
    }

    /// How many `float`s a register holds.
    pub fn register_lanes(self) -> u16 {
        self.register_bytes / 4
    }

    /// How many numbers with so many bits a register holds.
    pub fn native_width(self, bits: u32) -> u32 {
        8 * u32::from(self.register_bytes) / bits
    }

    /// How many of them a work-item had best bring. Vectors are made across work-items, so one number is
    /// enough if a register's worth of those fits the most lanes that a kernel gets. Else it is a word.
    pub fn preferred_width(self, bits: u32) -> u32 {
        const MOST_LANES: u32 = 32;
        if self.native_width(bits) <= MOST_LANES { 1 } else { 32 / bits }
    }

    /// How many vector registers there are.
    pub fn registers(self) -> u16 {
        if matches!(self.isa, Isa::Avx512 | Isa::Neon) { 32 } else { 16 }
    }

    /// How masks are held.
    pub fn masks(self) -> Masks {
        if self.isa == Isa::Avx512 { Masks::Bits } else { Masks::Vectors }
    }

    /// Whether a load or store of lanes with so many bits can leave some out.
    pub fn has_masked_moves(self, bits: u32) -> bool {
        self.isa == Isa::Avx512 || (self.is_wide() && bits >= 32)
    }

    /// Whether each lane with so many bits can be shifted by a count of its own.
    pub fn has_lane_shifts(self, bits: u32) -> bool {
        self.is_wide() && bits >= if self.isa == Isa::Avx512 { 16 } else { 32 }
    }

    /// Whether lanes of 32 and 64 bits can be rotated, and have their leading zeros counted.
    pub fn has_bit_operations(self) -> bool {
        self.isa == Isa::Avx512
    }

    /// Whether 64-bit lanes have products, minima, maxima, magnitudes and signed shifts.
    pub fn has_long_arithmetic(self) -> bool {
        self.isa == Isa::Avx512
    }

    /// Whether vectors of floats convert to and from unsigned and 64-bit integers.
    pub fn has_every_conversion(self) -> bool {
        self.isa == Isa::Avx512
    }

    /// Whether one instruction takes each 32-bit lane from wherever a register of indices says.
    pub fn has_permutes(self) -> bool {
        self.is_wide()
    }

    /// Whether one instruction takes each lane with so many bits from anywhere in two registers.
    pub fn looks_up(self, bits: u32) -> bool {
        match bits {
            8 => self.extensions.has(Extensions::VBMI),
            _ => self.isa == Isa::Avx512 && bits <= 32,
        }
    }

    /// Whether one instruction moves the 32-bit lanes that a mask has to the front of a register.
    pub fn compresses(self) -> bool {
        self.isa == Isa::Avx512
    }

    /// Whether one instruction adds the products of four bytes, or of two shorts, to each 32-bit lane.
    pub fn has_dot_products(self) -> bool {
        self.extensions.has(Extensions::VNNI)
    }

    /// Whether one instruction adds either half of a product of 52 bits to each 64-bit lane.
    pub fn multiplies_52_bits(self) -> bool {
        self.extensions.has(Extensions::IFMA)
    }

    /// Whether one instruction counts the set bits of each lane with so many.
    pub fn counts_bits(self, bits: u32) -> bool {
        bits >= 32 && self.extensions.has(Extensions::VPOPCNTDQ)
    }

    /// Whether instructions take a float's exponent, and scale it by a power of two.
    pub fn has_exponent_operations(self) -> bool {
        self.isa == Isa::Avx512
    }

    /// Whether one instruction takes each byte of 16 from wherever a register of indices says.
    pub fn picks_bytes(self) -> bool {
        self.isa != Isa::Sse2
    }

    /// Whether 64-bit lanes are best multiplied by their 32-bit halves.
    pub fn multiplies_halves(self) -> bool {
        self.is_wide()
    }

    /// Whether 32-bit lanes are best multiplied as shorts, if they fit. On Intel's cores that takes half
    /// the time.
    pub fn multiplies_shorts(self) -> bool {
        self.isa != Isa::Neon
    }

    /// Whether all of a page of 4 KiB can be read if one byte can. ARM's memory tags are finer.
    pub fn reads_whole_pages(self) -> bool {
        self.isa != Isa::Neon
    }

    /// Whether a register can be stored past the caches, at an aligned address.
    pub fn streams(self) -> bool {
        self.is_wide()
    }

    /// Whether halves are converted to and from `float` by an instruction.
    pub fn converts_halves(self) -> bool {
        self.is_wide()
    }

    /// Whether one instruction does any bitwise operation on three registers.
    pub fn has_ternary_logic(self) -> bool {
        self.isa == Isa::Avx512
    }

    /// Whether vectors of integers have all comparisons, and not only "equal" and "signed less".
    pub fn has_every_comparison(self) -> bool {
        self.isa == Isa::Avx512
    }

    /// Whether a cache line can be asked for ahead of a write. Haswell takes that for no operation.
    pub fn prefetches(self) -> bool {
        self.is_wide() && self.reads_whole_pages()
    }

    /// What operations cost.
    pub fn costs(self) -> Costs {
        Costs {
            gathered_lane: 3.0,
            scattered_lane: 3.0,
            serial_lane: 2.0,
            contended_atomic: 30.0,
            divergent_branch: 3.0,
        }
    }
}

/// For code that is not made for any machine, as in the tests of a pass.
impl Default for Target {
    fn default() -> Target {
        Target::AVX2
    }
}

impl FromStr for Target {
    type Err = String;

    /// A name, which extensions may follow for AVX-512: `avx512-256+vnni`.
    fn from_str(text: &str) -> Result<Target, String> {
        let mut words = text.split('+');
        let mut target = find(&Target::NAMED, words.next().unwrap_or(text), "target")?;
        for word in words {
            if target.isa != Isa::Avx512 {
                return Err(format!("`{text}` is not a target; only AVX-512 has extensions"));
            }
            let part = find(&Extensions::NAMED, word, "known extension")?;
            target.extensions = target.extensions.with(part, true);
        }
        Ok(target)
    }
}

fn find<T: Copy>(named: &[(&str, T)], name: &str, kind: &str) -> Result<T, String> {
    let found = named.iter().find(|(known, _)| *known == name);
    found.map(|&(_, it)| it).ok_or_else(|| {
        let names: Vec<_> = named.iter().map(|&(known, _)| known).collect();
        format!("`{name}` is not a {kind}; the {kind}s are {}", names.join(", "))
    })
}
