//! What lowered floats ask of a device, and what they cost.

use fastrand::Rng;
use shaderlift_ir::{FloatMode, Module, Op, Scalar};
use shaderlift_lower::{Lowerer, Options};
use shaderlift_spirv::Writer;
use shaderlift_target::{DenormalHandling, Feature, Independence, Profile, Version};
use shaderlift_testkit::validate_words;

use super::cases::{self, FLUSHING, WIDTHS};
use super::kernel::Kernel;
use crate::device::recorded;

fn random_profile(rng: &mut Rng) -> Profile {
    use DenormalHandling::{Flushed, Kept, Unknown};
    let mut profile = Profile::full();
    let odds = rng.choice([2, 4, 8]).unwrap();
    profile.features = Feature::ALL.iter().copied().filter(|_| rng.u8(..odds) != 0).collect();
    profile.vulkan = Version(1, rng.u8(1..=3));
    profile.denormal_independence =
        rng.choice([Independence::None, Independence::Only32Bit, Independence::All]).unwrap();
    for width in WIDTHS {
        let measured = profile.measured.of_mut(width.bits());
        (measured.rounds_to_nearest, measured.fuses_fma, measured.orders_zeros) = (rng.bool(), rng.bool(), rng.bool());
        measured.denormals = rng.choice([Unknown, Kept, Flushed]).unwrap();
    }
    profile
}

#[test]
fn any_profile_gets_a_valid_and_exact_module_that_it_can_run() {
    let mut rng = Rng::with_seed(3);
    let (mut lowerer, mut writer) = (Lowerer::default(), Writer::default());
    for _ in 0..150 {
        let modes = WIDTHS.map(|width| (width, rng.choice(FLUSHING).unwrap()));
        let mut cases: Vec<_> = modes.into_iter().flat_map(|(width, flushing)| cases::all(width, flushing)).collect();
        rng.shuffle(&mut cases);
        cases.truncate(12);
        let (kernel, profile) = (Kernel::new(cases, 64, &mut rng), random_profile(&mut rng));
        let options = Options { nan_bits: rng.bool(), fast_math: rng.u8(..8) == 0 };
        lowerer.load(&kernel.module);
        lowerer.lower(&profile, options).unwrap();
        let (spirv, requirements) = writer.write(lowerer.module(), "main", &profile).unwrap();
        assert_eq!(requirements.check(&profile), Ok(()));
        validate_words(spirv, &requirements).unwrap();

        let mut dispatch = kernel.dispatch.clone();
        shaderlift_interp::run(lowerer.module(), &mut dispatch).unwrap();
        if !options.fast_math {
            assert_eq!(kernel.faults(&dispatch, options.nan_bits), [""; 0], "{profile:?}");
        }
    }
}

/// How many instructions lowering adds to `body`, which makes `%result` of the `f32`s `%a` and `%b`.
fn added(profile: &Profile, options: Options, body: &str) -> usize {
    let module: Module = format!(
        "memory $io = buffer binding 2\nfunction @main {{\n%p = element 0, $io\n%q = element 1, $io
        %x: i32 = load %p\n%y: i32 = load %q\n%a: f32 = bitcast %x\n%b: f32 = bitcast %y\n{body}\nstore %p, %result\nreturn\n}}"
    )
    .parse()
    .unwrap();
    let mut lowerer = Lowerer::default();
    lowerer.load(&module);
    lowerer.lower(profile, options).unwrap();
    lowerer.module().to_string().lines().filter(|line| !line.starts_with("float_controls")).count()
        - module.to_string().lines().count()
}

#[test]
fn flushing_costs_nothing_on_a_host_that_flushes() {
    let body = "%n = fneg %a\n%s = fadd.flush %a, %b\n%m = fmul.flush %s, %n\n%f = fma.flush %m, %s, %b
        %less = fcompare.flush %f, %a, less\n%top = fmin.flush %f, 1.0:f32\n%result = select %less, %top, %m";
    for profile in [Profile::full(), recorded("lavapipe"), recorded("h100")] {
        assert_eq!(added(&profile, Options::default(), body), 0);
    }
    assert_ne!(added(&Profile::desktop(), Options::default(), body), 0);
    assert_eq!(added(&Profile::minimal(), Options { fast_math: true, ..Options::default() }, body), 0);
}

#[test]
fn a_flushed_result_is_not_flushed_again() {
    let cost = |operand: &str| {
        let body = format!("%s = fadd.flush %a, 2.0:f32\n%r = fround.rup.flush {operand}\n%result = vector %s, %r");
        added(&Profile::desktop(), Options::default(), &format!("{body}\nstore %q, %b"))
    };
    assert!(cost("%s") < cost("%b"));
}

#[test]
fn known_answers_of_amd_hardware_survive_lowering() {
    let (kept, flushed) = (FloatMode::IEEE, FloatMode::FLUSH);
    let truncated = kept.rounded(shaderlift_ir::Rounding::Zero);
    let (half, single) = (Scalar::F16, Scalar::F32);
    let rows = [
        (Op::Fma, single, single, kept, [0x8000_0001, 0x3f00_0000, 0x8000_0001], 0x8000_0002),
        (Op::Fma, half, half, kept, [0x62e9, 0xd159, 0x23ec], 0xf89f),
        (Op::FMul, single, single, flushed, [0x3f7f_ffff, 0x0080_0000, 0], 0),
        (Op::FMul, single, single, flushed, [0x3f7f_fffe, 0x0080_0001, 0], 0x0080_0000),
        (Op::FConvert, single, half, truncated, [100_000f32.to_bits().into(), 0, 0], 0x7bff),
        (Op::FConvert, single, half, truncated, [1.6f32.to_bits().into(), 0, 0], 0x3e66),
        (Op::FToU, single, Scalar::I32, kept, [f32::NAN.to_bits().into(), 0, 0], 0),
        (Op::FToU, single, Scalar::I32, kept, [(-5.5f32).to_bits().into(), 0, 0], 0),
        (Op::FToU, single, Scalar::I32, kept, [1e10f32.to_bits().into(), 0, 0], 0xffff_ffff),
        (Op::FMul, single, single, kept, [0, 0x7f80_0000, 0], 0xffc0_0000),
        (Op::FAdd, single, single, kept, [0x7f80_0001, 0xffc0_0002, 0], 0x7fc0_0001),
    ];
    let case = |&(op, from, to, mode, _, _): &_| cases::Case {
        op,
        from,
        to,
        mode,
        relation: 0,
        sources: [cases::Source::Loaded; 3],
    };
    let mut kernel = Kernel::new(rows.iter().map(case).collect(), 64, &mut Rng::with_seed(0));
    let first_lane = rows.iter().flat_map(|row| row.4.into_iter().chain([0])).flat_map(u64::to_le_bytes);
    kernel.dispatch.buffers[0].bytes.iter_mut().zip(first_lane).for_each(|(byte, given)| *byte = given);

    let mut lowerer = Lowerer::default();
    for (name, profile, _) in super::targets(&crate::DEVICE) {
        lowerer.load(&kernel.module);
        lowerer.lower(&profile, super::NAN_BITS).unwrap();
        let mut dispatch = kernel.dispatch.clone();
        crate::run(&crate::DEVICE, lowerer.module(), &profile, &mut dispatch).unwrap();
        let results: Vec<_> = super::kernel::slots(&dispatch).take(rows.len()).map(|[.., result]| result).collect();
        assert_eq!(results, rows.map(|row| row.5), "{name}");
    }
}
