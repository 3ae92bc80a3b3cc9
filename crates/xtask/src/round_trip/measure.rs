//! The size of what shaderlift makes of captures, and the time that it takes.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use shaderlift::rdna::{Chip, ShaderStage};
use shaderlift::target::Profile;
use shaderlift::{Capture, CapturedShader, Location, Options, Plan, Resolved, Translator};
use shaderlift_testkit::workspace_root;
use shaderlift_vulkan::vk::ShaderStageFlags;
use shaderlift_vulkan::{Device, Form, Scene, Staged};

use super::case::{Case, Stage};
use super::trial::Trial;

/// Each shader counts with its best time, and all the others run in between.
const ROUNDS: usize = 10;
/// One call is too short for the clock.
const RESOLVES: u32 = 100;

/// The row of the tables for a case's shaders before the rasteriser, or for its last one. None if they are partners.
fn row(case: &Case, is_last: bool) -> Option<&'static str> {
    let rows = [
        (Stage::Control, "tessellation"),
        (Stage::Geometry, "geometry"),
        (Stage::Vertex, "vertex"),
        (Stage::Pixel, "pixel"),
        (Stage::Compute, "compute"),
    ];
    rows.into_iter()
        .find(|(stage, _)| case.given.contains(stage) && (*stage >= Stage::Pixel) == is_last)
        .map(|row| row.1)
}

/// Translation for the device that RADV makes up.
pub fn options(chip: Chip) -> Result<Options> {
    let path = workspace_root().join(format!("crates/vulkan/tests/profiles/radv-{}.json", super::radv::family(chip)));
    Ok(Options { profile: Profile::from_json(std::fs::read(path)?)?, ..Options::default() })
}

/// For a row of the table, RADV's instructions for the original and for the specialised modules.
pub type Counts = (String, [u64; 2]);

pub fn count_instructions(radv: &Device, case: &Case, capture: &Capture) -> Result<Vec<Counts>> {
    let count = |scene: &Scene| {
        let mut sums = [0; 2];
        for executable in radv.compile(scene)?.iter().flat_map(|pipeline| &pipeline.executables) {
            let is_last = executable.stages == ShaderStageFlags::FRAGMENT || case.given == [Stage::Compute];
            let statistic = executable.statistics.iter().find(|(name, _)| name == "Instructions");
            sums[usize::from(is_last)] += statistic.context("the driver does not count instructions")?.1;
        }
        anyhow::Ok(sums)
    };
    let options = options(capture.shaders[0].shader.chip)?;
    ensure!(options.profile.features == radv.profile().features, "the recorded profile is of another RADV");
    let first = count(&Trial::new(case, 0)?.scene)?;
    let second = count(&Staged::new(capture, &mut Translator::default(), &options, Form::Specialised)?.scene)?;
    Ok((0..2).filter_map(|part| Some((row(case, part == 1)?.into(), [first[part], second[part]]))).collect())
}

fn by_row<'a, T>(items: impl Iterator<Item = (&'a str, T)>) -> BTreeMap<(bool, &'a str), Vec<T>>
where
    T: Copy,
{
    let mut rows = BTreeMap::<_, Vec<_>>::new();
    for (row, item) in items {
        [(false, row), (true, "all")].into_iter().for_each(|key| rows.entry(key).or_default().push(item));
    }
    rows
}

fn median(values: impl Iterator<Item = f64>) -> f64 {
    let mut values: Vec<_> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(values.len() / 2).copied().unwrap_or(f64::NAN)
}

pub fn print_ratios(counts: &[(&Case, Counts)]) {
    const WORST: usize = 10;
    let ratio = |[first, second]: [u64; 2]| second as f64 / first as f64;
    println!("| stage | shaders | round-trip ratio, geometric mean | median | of the totals |\n|---|---|---|---|---|");
    for ((_, name), pairs) in by_row(counts.iter().map(|(_, (row, pair))| (row.as_str(), *pair))) {
        let ratios = || pairs.iter().copied().map(ratio);
        let mean = (ratios().map(f64::ln).sum::<f64>() / pairs.len() as f64).exp();
        let totals = ratio([0, 1].map(|side| pairs.iter().map(|pair| pair[side]).sum()));
        println!("| {name} | {} | {mean:.2} | {:.2} | {totals:.2} |", pairs.len(), median(ratios()));
    }
    let mut worst: Vec<_> = counts.iter().collect();
    worst.sort_by(|(_, (_, a)), (_, (_, b))| ratio(*b).total_cmp(&ratio(*a)));
    println!();
    for (case, (row, [first, second])) in worst.into_iter().take(WORST) {
        println!("{first:>6} -> {second:>6}  {} ({row})", case.name);
    }
}

/// What one shader costs.
#[derive(Clone, Copy)]
struct Cost {
    instructions: f64,
    /// Of the specialised and the generic module.
    words: [usize; 2],
    /// To analyse, to resolve once, and to emit the specialised module.
    times: [Duration; 3],
    /// By resolve, once it has met every shader.
    allocations: u64,
}

fn cost(
    translator: &mut Translator,
    resolved: &mut Resolved,
    capture: &Capture,
    captured: &CapturedShader,
    options: &Options,
) -> Result<Cost> {
    let start = Instant::now();
    let plan: Plan = translator.analyse(&captured.shader, options)?;
    let analyse = start.elapsed();

    let mut resolve = Duration::ZERO;
    let allocations = allocation_counter::measure(|| {
        let start = Instant::now();
        (0..RESOLVES).for_each(|_| {
            plan.resolve(black_box(&captured.user_data), &mut &capture.memory, black_box(&mut *resolved))
        });
        resolve = start.elapsed() / RESOLVES;
    });

    let start = Instant::now();
    let translation = translator.emit(&plan, Some(&resolved.key), Location::in_set(0))?;
    let (emit, words, instructions) =
        (start.elapsed(), translation.spirv.len(), translation.ir.guest_instructions.into());
    let words = [words, translator.emit(&plan, None, Location::in_set(0))?.spirv.len()];
    Ok(Cost { instructions, words, times: [analyse, resolve, emit], allocations: allocations.count_total })
}

pub fn print_costs(captures: &[(&Case, Capture)], options: &Options) {
    let mut shaders = Vec::new();
    for (case, capture) in captures {
        let is_last =
            |captured: &CapturedShader| matches!(captured.shader.stage, ShaderStage::Pixel | ShaderStage::Compute);
        shaders.extend(
            capture
                .shaders
                .iter()
                .filter_map(|captured| Some((row(case, is_last(captured))?, capture, captured, None::<Cost>))),
        );
    }
    let (mut translator, mut resolved) = (Translator::default(), Resolved::default());
    // Times mean little without optimisation, but the second round still shows whether resolve allocates.
    for _ in 0..if cfg!(debug_assertions) { 2 } else { ROUNDS } {
        for (_, capture, captured, best) in &mut shaders {
            let Ok(new) = cost(&mut translator, &mut resolved, capture, captured, options) else { continue };
            let times = best.map_or(new.times, |best| [0, 1, 2].map(|step| best.times[step].min(new.times[step])));
            *best = Some(Cost { times, ..new });
        }
    }

    println!(
        "\n| stage | shaders | instructions | words per instruction | median | generic | analyse, µs per instruction | emit | resolve, median µs | its allocations |"
    );
    println!("|---|---|---|---|---|---|---|---|---|---|");
    for ((_, name), costs) in by_row(shaders.iter().filter_map(|&(row, .., cost)| Some((row, cost?)))) {
        let instructions: f64 = costs.iter().map(|cost| cost.instructions).sum();
        let each = |measure: &dyn Fn(&Cost) -> f64| costs.iter().map(measure).sum::<f64>() / instructions;
        let microseconds = |cost: &Cost, step: usize| cost.times[step].as_secs_f64() * 1e6;
        let [words, generic] = [0, 1].map(|module| each(&|cost| cost.words[module] as f64));
        let [analyse, emit] = [0, 2].map(|step| each(&|cost| microseconds(cost, step)));
        let median_words = median(costs.iter().map(|cost| cost.words[0] as f64 / cost.instructions));
        let resolve = median(costs.iter().map(|cost| microseconds(cost, 1)));
        let (count, allocations) = (costs.len(), costs.iter().map(|cost| cost.allocations).sum::<u64>());
        println!(
            "| {name} | {count} | {instructions} | {words:.2} | {median_words:.1} | {generic:.1} | {analyse:.3} | {emit:.3} | {resolve:.3} | {allocations} |"
        );
    }
    if cfg!(debug_assertions) {
        println!(
            "\nThese times are not of a release build. For those, run `cargo run --release -p xtask -- round-trip`."
        );
    }
}
