//! Writes the stages that a shader needs before it can draw.

use std::fmt::Write;

use anyhow::Result;
use shaderlift_testkit::link_glsl;
use spirv::{BuiltIn, StorageClass};

use super::case::{Case, LeftOut, Made, Stage};
use super::reflect::{Class, Reflection, Slot};

const PREAMBLE: &str = "#version 460\n#extension GL_EXT_shader_explicit_arithmetic_types : enable\n";
/// One more target shows where the primitives went.
const SHOWN_TARGETS: usize = 7;

/// Adds a vertex shader and a pixel shader, where the case has none.
pub fn add(case: &mut Case) -> Made<()> {
    let (Some(&first), Some(&last)) = (case.given.first(), case.given.last()) else {
        return Ok(Err(LeftOut("it has no shader")));
    };
    let mut sources = Vec::new();
    if ![Stage::Vertex, Stage::Compute].contains(&first) {
        sources.push((Stage::Vertex, feeder(&Reflection::new(&case.modules[&first])?)));
    }
    if last < Stage::Pixel {
        sources.push((Stage::Pixel, viewer(&Reflection::new(&case.modules[&last])?)));
    }
    for (stage, source) in sources {
        let Ok(source) = source else { return Ok(Err(LeftOut("no partner fits its interface"))) };
        match link_glsl(&[(stage.ending(), &source)], &[])? {
            Ok(modules) => case.modules.insert(stage, modules.concat()),
            Err(_) => return Ok(Err(LeftOut("no partner fits its interface"))),
        };
    }
    Ok(Ok(()))
}

fn type_name(slot: &Slot) -> String {
    let (scalar, letter) = match slot.scalar.class {
        Class::Float => ("float", 'f'),
        Class::Signed => ("int", 'i'),
        Class::Unsigned | Class::Pointer => ("uint", 'u'),
    };
    let (bits, count) = (8 * slot.scalar.bytes, slot.count);
    if count == 1 { format!("{scalar}{bits}_t") } else { format!("{letter}{bits}vec{count}") }
}

fn declaration(slot: &Slot, direction: &str, position: usize) -> String {
    let flat = if slot.scalar.class != Class::Float || slot.scalar.bytes == 8 { "flat " } else { "" };
    let component = if slot.component == 0 { String::new() } else { format!(", component = {}", slot.component) };
    format!("layout(location = {}{component}) {flat}{direction} {} slot{position};\n", slot.location, type_name(slot))
}

/// A vertex shader that gives each input of the next stage a value of its own.
fn feeder(next: &Reflection) -> Result<String> {
    let mut source =
        format!("{PREAMBLE}layout(location = 0) in vec4 position;\nlayout(location = 1) in vec4 seeds[2];\n");
    let mut body = "gl_Position = position;\n".to_owned();
    if next.has_builtin(BuiltIn::PointCoord) {
        body += "gl_PointSize = 7.0;\n";
    }
    for (position, slot) in next.slots(StorageClass::Input)?.iter().enumerate() {
        source += &declaration(slot, "out", position);
        let seed = format!("seeds[{}].{}", position % 2, ["xyzw", "yxzw", "zxyw", "yzxw"][position / 2 % 4]);
        // Integers are often indices, so they are 0 or 1.
        let value = if slot.scalar.class == Class::Float { seed } else { format!("step(0.3, {seed})") };
        writeln!(body, "slot{position} = {}({value});", type_name(slot))?;
    }
    Ok(format!("{source}void main() {{\n{body}}}\n"))
}

/// A pixel shader that shows each output of the stage before it.
fn viewer(previous: &Reflection) -> Result<String> {
    let mut source = format!("{PREAMBLE}layout(location = 0) out vec4 place;\n");
    let mut body = "place = vec4(gl_FragCoord.zw, gl_FrontFacing, 1.0);\n".to_owned();
    for (position, slot) in previous.slots(StorageClass::Output)?.iter().enumerate() {
        source += &declaration(slot, "in", position);
        let (target, round) = (position % SHOWN_TARGETS, position / SHOWN_TARGETS);
        let value = format!("vec4(slot{position}{})", ", 0".repeat(4 - slot.count));
        if round == 0 {
            writeln!(source, "layout(location = {}) out vec4 shown{target};", target + 1)?;
            writeln!(body, "shown{target} = {value};")?;
        } else {
            writeln!(body, "shown{target} += {}.0 * {value};", round + 1)?;
        }
    }
    Ok(format!("{source}void main() {{\n{body}}}\n"))
}
