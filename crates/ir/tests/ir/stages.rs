use shaderlift_ir::{Input, Interpolation, Module, OutputKind, Ports};

const PIXELS: &str = "stage pixel
tests early
depth_change less
wave_size 64
group_size 1, 1, 1
memory $0 = output depth 0
memory $1 = output color 3

function @main {
  %0: f32 = weight 1, linear_center
  %1: f32 = input pixel_x
  %2: f32 = interpolate %0, %1, 9
  %3: ptr = place 0, true, $0
  store %3, %2
  %4: f32x4 = varying 20, centroid
  %5: ptr = element 0, $1
  store %5, %4
  %6: bool = input front_facing
  discard %6
  return
}
";

const MESH: &str = "stage mesh
primitive lines
domain quads
spacing fractional_odd
mesh_limits 4, 2
clockwise
feedback
wave_size 32
group_size 32, 1, 1
spare_shared 16, 64
memory $0 = output indices 0

function @main {
  mesh_size 4, 2
  %0: ptr = place 1, true, $0
  %1: i32x2 = vector 2, 3
  store %0, %1
  return
}
";

#[test]
fn stages_print_as_they_were_written() {
    for text in [PIXELS, MESH] {
        assert_eq!(text.parse::<Module>().unwrap().to_string(), text);
    }
}

#[test]
fn ports_are_what_is_read_and_written() {
    let ports = Ports::of(&PIXELS.parse().unwrap());
    let varyings: Vec<_> = ports.varyings.iter().map(|(location, uses)| (*location, uses.declaration())).collect();
    assert_eq!(varyings, [(2, Some(Interpolation::Vertex0)), (5, Some(Interpolation::Centroid))]);
    assert_eq!(ports.inputs, [Input::PixelX, Input::FrontFacing]);
    assert_eq!(ports.outputs, [OutputKind::Color.at(3), OutputKind::Depth.at(0)]);
}

#[test]
fn each_stage_has_only_its_own_inputs_and_outputs() {
    for (text, from, to, cause) in [
        (PIXELS, "pixel_x", "domain_u", "the stage has no such input"),
        (PIXELS, "color 3", "color 8", "the stage has no output color 8"),
        (PIXELS, "color 3", "position 0", "the stage has no output position 0"),
        (PIXELS, "store %3, %2", "store %3, 1", "the output is i32, not f32"),
        (PIXELS, "store %3, %2", "%x: f32 = load %3", "an output is only stored to"),
        (PIXELS, "%1, 9", "%1, 128", "there is no such slot"),
        (PIXELS, "20, centroid", "21, centroid", "does not take"),
        (PIXELS, "1, linear_center", "1, flat", "there is no such weight"),
        (PIXELS, "discard %6", "mesh_size 1, 1", "only a mesh shader"),
        (MESH, "mesh_size 4, 2", "discard true", "only a pixel shader"),
        (MESH, "primitive lines", "primitive points", "the output is i32x2, not i32"),
        (MESH, "mesh_limits 4, 2", "mesh_limits 4, 0", "the mesh is empty"),
    ] {
        let error = text.replace(from, to).parse::<Module>().expect_err(to);
        assert!(error.cause.contains(cause), "{to}: {error}");
    }
}
