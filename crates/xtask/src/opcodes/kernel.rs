//! A kernel in which each group is one wave and runs one of many instructions. It loads and stores in one place, which
//! leaves the driver little to compile but the instructions themselves.

use anyhow::{Result, anyhow};
use shaderlift::ir::Format;
use shaderlift::rdna::{Argument, Flags, Kind, Launch, Opcode};
use shaderlift::target::Dispatch;
use shaderlift::{Entry, Program};
use shaderlift_testkit::{AssemblyKernel, Compiler, Guest, Number, Refusal, Tolerance};

use super::forms::{Form, is_relative, is_scalar};
use super::mode::Mode;
use super::operands::{Record, record};

/// The number of records that an instruction runs on. A scalar one takes a whole wave for each.
const VECTOR_RECORDS: u32 = 1024;
const SCALAR_RECORDS: u32 = 128;

/// The destination; the lane's bit of the mask, or SCC, beside what a swap leaves in its source; and the whole mask.
type Outcome = [u64; 4];
const WORD_PAIR: Number = Number::Unsigned(8);

/// How much of the wave a kernel looks at.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scope {
    Scalar,
    /// All lanes are on, and each stores its own bit of a mask, so the module needs no subgroup.
    Lane,
    /// Some lanes are off, and masks are stored as numbers too.
    Wave,
}

#[derive(Clone, Copy)]
pub struct Case<'a> {
    pub opcode: &'a Opcode,
    pub form: &'a Form,
    pub guest: &'a Guest,
    pub scope: Scope,
    pub mode: Mode,
}

impl Case<'_> {
    /// Cases with the same key can share a kernel. One mode lets lowering choose the float controls that suit it.
    pub fn key(&self) -> impl Ord + use<> {
        (self.guest.wave_size, self.scope, self.mode)
    }

    /// The instruction, and what moves its results to where they are stored from.
    fn body(&self) -> String {
        let (opcode, mut before, mut after) = (self.opcode, String::new(), String::new());
        let (mask, vcc, exec) =
            if self.guest.wave_size == 64 { ("b64", "vcc", "exec") } else { ("b32", "vcc_lo", "exec_lo") };
        if is_relative(opcode) {
            let is_split = opcode.name.contains("_2_") || opcode.has(Flags::SWAP);
            before += &format!("s_and_b32 m0, s37, {};", if is_split { 0x1_0001 } else { opcode.kinds[0].bits() / 32 });
        }
        if is_scalar(opcode) {
            before += "s_bitcmp1_b32 s36, 0;";
            after += "s_cselect_b32 s36, 1, 0;";
            if opcode.has(Flags::SAVE_EXEC | Flags::COPY_EXEC) {
                before += "s_mov_b64 exec, s[38:39];";
                after += "s_mov_b64 s[38:39], exec; s_mov_b64 exec, s[20:21];";
            }
        } else {
            before += &format!("v_cmp_gt_i32 {vcc}, 0, v16;");
            if self.scope == Scope::Wave {
                before += "s_and_b64 exec, exec, s[38:39];";
            }
            if opcode.has(Flags::EXEC) {
                after += &format!("s_mov_{mask} {vcc}, {exec};");
            }
            after += &format!("s_mov_b64 exec, s[20:21]; v_cndmask_b32 v16, 0, 1, {vcc};");
            let extras = [
                (opcode.has(Flags::TO_SCALAR), "v_mov_b32 v12, s32;"),
                (opcode.has(Flags::SWAP), "v_sub_nc_u32 v17, v4, v5;"),
                (self.scope == Scope::Wave, "v_mov_b32 v18, vcc_lo; v_mov_b32 v19, vcc_hi;"),
            ];
            after.extend(extras.into_iter().filter(|extra| extra.0).map(|extra| extra.1));
        }
        format!("{before} {}; {after}", self.form.text)
    }

    /// Whether two approximations fell on either side of the least normal number, before an output modifier.
    fn may_be_flushed(&self, found: u64, wanted: u64, tolerance: Tolerance) -> bool {
        let result = self.opcode.kinds[0];
        let (format, number) = (Format::of(result.ty().scalar()), Number::Float(result.bits() as usize / 8));
        let [found, wanted] = [found, wanted].map(|bits| bits & format.magnitude());
        let is_at_edge =
            |doublings: u64| number.matches(found | wanted, (1 + doublings) * format.least_normal(), tolerance);
        self.opcode.is_approximate && found.min(wanted) == 0 && (0..=2).any(is_at_edge)
    }

    fn agrees(&self, found: Outcome, wanted: Outcome, nan_bits: bool) -> bool {
        let result = self.opcode.kinds[0];
        if found == wanted || !result.is_float() {
            return found == wanted;
        }
        let (number, width) = (Number::Float(result.bits() as usize / 8), result.bits());
        let tolerance = match result {
            _ if !self.opcode.is_approximate => Tolerance::Exact,
            // Only 23 bits are promised.
            Kind::F64 => Tolerance::Ulps(1 << 30),
            _ => Tolerance::Ulps(1),
        };
        let is_close = |offset: u32| {
            let [found, wanted] = [found[0], wanted[0]].map(|bits| bits >> offset & u64::MAX >> (64 - width));
            match number.value(wanted).is_nan() {
                true if nan_bits => found == wanted,
                true => number.value(found).is_nan(),
                false => {
                    let is_near =
                        number.matches(found, wanted, tolerance) || self.may_be_flushed(found, wanted, tolerance);
                    is_near && (found ^ wanted) >> (width - 1) == 0
                }
            }
        };
        let rest_is_equal = found[1..] == wanted[1..] && (width == 64 || (found[0] ^ wanted[0]) >> 32 == 0);
        rest_is_equal && is_close(0) && (width != 16 || is_close(16))
    }
}

pub struct Kernel<'a> {
    cases: &'a [Case<'a>],
    program: Program,
    lanes: u32,
    /// Those of each case in turn.
    records: Vec<Record>,
}

impl<'a> Kernel<'a> {
    /// Takes cases that have one key.
    pub fn new(compiler: &Compiler, cases: &'a [Case<'a>], seed: u64) -> Result<Self> {
        let Case { guest, scope, mode, .. } = cases[0];
        let (lanes, count) =
            if scope == Scope::Scalar { (1, SCALAR_RECORDS) } else { (guest.wave_size, VECTOR_RECORDS) };
        let mut source = format!(
            "s_mov_b64 s[20:21], exec; s_setreg_imm32_b32 hwreg(HW_REG_MODE), {:#x}; s_lshr_b32 s22, s6, {};
            s_mul_i32 s6, s6, {lanes}; s_lshl_b32 s23, s6, 6; s_load_dwordx16 s[24:39], s[8:9], s23;
            v_add_lshl_u32 v0, s6, v0, 5; v_lshlrev_b32 v1, 1, v0;",
            mode.0,
            (count / lanes).ilog2()
        );
        for quarter in 0..4 {
            let (first, offset) = (4 + 4 * quarter, 16 * quarter);
            source += &format!("global_load_dwordx4 v[{first}:{}], v1, s[8:9] offset:{offset};", first + 3);
        }
        source += "s_waitcnt 0;";
        for (number, case) in cases.iter().enumerate() {
            source += &format!("s_cmp_eq_u32 s22, {number}; s_cbranch_scc0 1f; {} 1:", case.body());
        }
        if scope == Scope::Scalar {
            source.extend((0..8).map(|word| format!("v_mov_b32 v{}, s{};", 12 + word, 32 + word)));
        }
        source += "global_store_dwordx4 v0, v[12:15], s[10:11]; global_store_dwordx4 v0, v[16:19], s[10:11] offset:16";

        let (source, arguments) = (&source.replace(';', "\n"), vec![("global_buffer", 8); 2]);
        let file = AssemblyKernel { source, arguments, lds_bytes: 0, scratch_bytes: 0 }.file(guest);
        let object = compiler.assemble(&file, guest)?.map_err(|Refusal(message)| anyhow!(message))?;
        let records = cases.iter().flat_map(|case| {
            let mut rng = super::seeded((seed, &case.form.text, mode.0));
            (0..count).map(move |_| record(&mut rng, case.opcode))
        });
        Ok(Self { cases, program: Program::parse(&std::fs::read(object)?)?, lanes, records: records.collect() })
    }

    pub fn entry(&self) -> Entry<'_> {
        self.program.entry(None).expect("it has one kernel")
    }

    pub fn dispatch(&self) -> Result<Dispatch> {
        let Entry::Rdna(object, kernel) = self.entry() else { unreachable!("it was assembled") };
        let (groups, group_size) = ([self.records.len() as u32 / self.lanes, 1, 1], [self.lanes, 1, 1]);
        let launch = Launch { groups, group_size, global_offset: [0; 3], dimensions: 1, hidden_layout: None };
        let outcomes = vec![0xcd; self.records.len() * size_of::<Outcome>()];
        let buffers = [WORD_PAIR.encode(self.records.as_flattened()), outcomes];
        Ok(object.dispatch(kernel, &launch, buffers.map(Argument::Buffer).into())?)
    }

    /// Describes the first wrong result of each case that has one.
    pub fn differences(&self, found: &Dispatch, wanted: &Dispatch, nan_bits: bool) -> Vec<String> {
        let [found, wanted] = [found, wanted].map(|run| WORD_PAIR.decode(&run.buffers[1].bytes).collect::<Vec<_>>());
        let [found, wanted]: [&[Outcome]; 2] = [found.as_chunks().0, wanted.as_chunks().0];
        let count = self.records.len() / self.cases.len();
        let difference = |(number, case): (usize, &Case)| {
            let positions = number * count..(number + 1) * count;
            let mut wrong = positions.filter(|&at| !case.agrees(found[at], wanted[at], nan_bits));
            let at = wrong.next()?;
            let first_lane = &self.records[at - at % self.lanes as usize];
            Some(format!(
                "`{}` ({}; {}) is wrong {} times of {count}\n  sources {:x?}, scalar sources {:x?}, before {:x?}\n  \
                gave {:x?}\n  not  {:x?}",
                case.form.text,
                case.guest.chip,
                case.mode,
                wrong.count() + 1,
                &self.records[at][..3],
                &first_lane[..3],
                &self.records[at][4..],
                found[at],
                wanted[at]
            ))
        };
        self.cases.iter().enumerate().filter_map(difference).collect()
    }
}
