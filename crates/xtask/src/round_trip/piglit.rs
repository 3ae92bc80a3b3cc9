//! Takes the shaders of a piglit `.shader_test` file, which are written for OpenGL, over to Vulkan.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use shaderlift_testkit::link_glsl;
use spirv::{Decoration, StorageClass};

use super::case::{Case, LeftOut, Made, Stage};
use super::reflect::Reflection;

/// In the order of [`Stage::ALL`].
const SECTIONS: [&str; 6] = [
    "vertex shader",
    "tessellation control shader",
    "tessellation evaluation shader",
    "geometry shader",
    "fragment shader",
    "compute shader",
];
const PASSTHROUGH: &str = "in vec4 piglit_vertex; void main() { gl_Position = piglit_vertex; }";
/// Loose uniforms go into one block, and glslang numbers bindings and locations.
const FLAGS: [&str; 4] = ["-R", "--auto-map-bindings", "--auto-map-locations", "-l"];

/// The stages in which a word that Vulkan's GLSL lacks is replaced, the word, its stand-in, and any declaration.
const STAND_INS: &[(&[Stage], &str, &str, &str)] = &[
    (&[Stage::Vertex], "attribute", "in", ""),
    (&[Stage::Vertex], "varying", "out", ""),
    (&[Stage::Vertex], "gl_Vertex", "old_vertex", "in vec4 old_vertex;"),
    (&[Stage::Vertex], "gl_FrontColor", "old_color", "out vec4 old_color;"),
    (&[Stage::Vertex], "gl_ModelViewProjectionMatrix", "mat4(1.0)", ""),
    (&[Stage::Pixel], "varying", "in", ""),
    (&[Stage::Pixel], "gl_Color", "old_color", "in vec4 old_color;"),
    (&[Stage::Pixel], "gl_FragColor", "old_output", "out vec4 old_output;"),
    (&Stage::ALL, "texture2D", "texture", ""),
];

pub fn case(text: &str) -> Made<Case> {
    let mut sections = Vec::<(&str, String)>::new();
    for line in text.trim_start_matches('\u{feff}').lines() {
        match (line.trim_end().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')), sections.last_mut()) {
            (Some(title), _) => sections.push((title, String::new())),
            (None, Some((_, body))) => body.extend([line, "\n"]),
            (None, None) => {}
        }
    }

    let (mut case, mut sources) = (Case::default(), BTreeMap::new());
    for (title, body) in &sections {
        let (stage, body) = match SECTIONS.iter().position(|section| section == title) {
            Some(position) => (Stage::ALL[position], body.as_str()),
            None if *title == "vertex shader passthrough" => (Stage::Vertex, PASSTHROUGH),
            None => continue,
        };
        if sources.insert(stage, modernize(stage, body)).is_some() {
            return Ok(Err(LeftOut("a stage has several sources")));
        }
    }
    let commands = sections.iter().filter(|section| section.0 == "test").flat_map(|section| section.1.lines());
    if !read_commands(commands, &mut case) || sources.is_empty() {
        return Ok(Err(LeftOut("it runs no GLSL")));
    }
    if sources.len() > 1 && sources.contains_key(&Stage::Compute) {
        return Ok(Err(LeftOut("it both draws and dispatches")));
    }
    let named: Vec<_> = sources.iter().map(|(stage, source)| (stage.ending(), source.as_str())).collect();
    let Ok(modules) = link_glsl(&named, &FLAGS)? else { return Ok(Err(LeftOut("glslang refuses it"))) };
    case.modules = sources.keys().copied().zip(modules).collect();
    Ok(link(&mut case)?.map(|()| case))
}

/// Keeps the state at the first draw or dispatch, and says whether there is one.
fn read_commands<'a>(lines: impl Iterator<Item = &'a str>, case: &mut Case) -> bool {
    for line in lines {
        let words: Vec<_> = line.split('#').next().unwrap_or(line).split_whitespace().collect();
        match words[..] {
            ["uniform", _, name, ref values @ ..] => {
                case.uniforms.insert(name.into(), values.iter().map(|&value| value.into()).collect());
            }
            ["patch", "parameter", "vertices", count] => case.patch_points = count.parse().ok(),
            ["draw" | "compute", ..] => return true,
            _ => {}
        }
    }
    false
}

fn modernize(stage: Stage, source: &str) -> String {
    let is_directive =
        |line: &str, name| line.trim_start_matches([' ', '\t', '#']).starts_with(name) && line.contains('#');
    // Version 4.60 has taken the others in.
    let still_needed = |line: &&str| {
        ["int64", "shader_ballot", "group_vote", "layer_array", "stencil_export"].iter().any(|name| line.contains(name))
    };
    let (extensions, lines): (Vec<_>, Vec<_>) =
        source.lines().filter(|line| !is_directive(line, "version")).partition(|line| is_directive(line, "extension"));
    let mut head =
        format!("#version 460\n{}\n", extensions.into_iter().filter(still_needed).collect::<Vec<_>>().join("\n"));

    let (text, mut body) = (lines.join("\n").replace("ftransform()", "gl_Vertex"), String::new());
    let is_in_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    for piece in text.split_inclusive(|letter| !is_in_word(letter)) {
        let word = piece.trim_end_matches(|letter| !is_in_word(letter));
        let row = STAND_INS.iter().find(|row| row.0.contains(&stage) && row.1 == word);
        let (stand_in, declaration) = row.map_or((word, ""), |row| (row.2, row.3));
        if !head.contains(declaration) {
            head.extend([declaration, "\n"]);
        }
        body.extend([stand_in, &piece[word.len()..]]);
    }
    head + &body
}

/// Makes the stages agree on locations and bindings by name, as OpenGL does and glslang does not.
fn link(case: &mut Case) -> Made<()> {
    let (mut bindings, mut outputs) = (HashMap::new(), None::<HashMap<String, u32>>);
    for words in case.modules.values_mut() {
        let decorated = |kind| -> Result<_> { Ok(Reflection::new(words)?.decorated(kind)) };
        let (bound, located) = (decorated(Decoration::Binding)?, decorated(Decoration::Location)?);
        for (_, name, position) in bound {
            let next = bindings.len() as u32;
            words[position] = *bindings.entry(name).or_insert(next);
        }
        let of_class = |class| located.iter().filter(move |variable| variable.0 == class);
        if let Some(outputs) = &outputs {
            for (_, name, position) in of_class(StorageClass::Input) {
                let Some(&location) = outputs.get(name) else {
                    return Ok(Err(LeftOut("its stages do not link by name")));
                };
                words[*position] = location;
            }
        }
        outputs =
            Some(of_class(StorageClass::Output).map(|(_, name, position)| (name.clone(), words[*position])).collect());
    }
    Ok(Ok(()))
}
