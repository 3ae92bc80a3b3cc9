//! Scenes of GLSL shaders, whose results can be worked out from their source.

use shaderlift_testkit::compile_glsl;
use shaderlift_vulkan::scene::*;
use shaderlift_vulkan::vk::{self, DescriptorType as Kind, Format, ImageViewType as Shape, ShaderStageFlags as Stage};

use crate::DEVICE;

fn shader(ending: &str, body: &str) -> Shader {
    let stage = match ending {
        "vert" => Stage::VERTEX,
        "tesc" => Stage::TESSELLATION_CONTROL,
        "tese" => Stage::TESSELLATION_EVALUATION,
        "geom" => Stage::GEOMETRY,
        "mesh" => Stage::MESH_EXT,
        "frag" => Stage::FRAGMENT,
        _ => Stage::COMPUTE,
    };
    let spirv = compile_glsl(ending, &format!("#version 460\n{body}")).unwrap();
    Shader { stage, spirv, entry: "main".into(), ..Shader::default() }
}

fn bytes(numbers: &[f32]) -> Vec<u8> {
    numbers.iter().flat_map(|number| number.to_le_bytes()).collect()
}

fn step(shaders: Vec<Shader>, bindings: Vec<Binding>, work: Work) -> Step {
    Step { shaders, bindings, push_constants: Vec::new(), work }
}

fn draw(geometry: Geometry, target: &View) -> Draw {
    Draw { geometry, colors: vec![Some(target.clone())], extent: [2, 1], ..Draw::default() }
}

#[test]
fn every_kind_of_descriptor_reaches_a_dispatch() {
    let mut scene = Scene::default();
    let count = |from: u8, length: u8| bytes(&(from..from + length).map(f32::from).collect::<Vec<_>>());
    let flat = Image::flat(Format::R32_SFLOAT, [2, 2]);
    let cubes =
        scene.add_image(Image { layers: 12, levels: 2, texels: count(0, 60), ..flat.clone() }, Shape::CUBE_ARRAY);
    let solid = Image { kind: vk::ImageType::TYPE_3D, extent: [2; 3], texels: count(100, 8), ..flat.clone() };
    let solid = View { swizzle: [vk::ComponentSwizzle::R; 4], ..scene.add_image(solid, Shape::TYPE_3D) };
    let depth =
        scene.add_image(Image { texels: bytes(&[0.5]), ..Image::flat(Format::D32_SFLOAT, [1, 1]) }, Shape::TYPE_2D);
    let written = View { format: Format::R32_UINT, ..scene.add_image(flat, Shape::TYPE_2D) };
    let memory = scene.add_buffer(count(0, 128));
    let part = |bytes| Span { bytes, ..memory };

    let sampler = Sampler { max_lod: 8.0, ..Sampler::default() };
    let compare = Sampler { compare: Some(vk::CompareOp::LESS), ..sampler };
    let bindings = [
        (Kind::COMBINED_IMAGE_SAMPLER, vec![Descriptor::Combined(cubes, sampler)]),
        (Kind::SAMPLED_IMAGE, vec![Descriptor::Unbound, Descriptor::Image(solid)]),
        (Kind::SAMPLER, vec![Descriptor::Sampler(sampler)]),
        (Kind::COMBINED_IMAGE_SAMPLER, vec![Descriptor::Combined(depth, compare)]),
        (Kind::STORAGE_IMAGE, vec![Descriptor::Image(written)]),
        (Kind::UNIFORM_TEXEL_BUFFER, vec![Descriptor::Texels(part(256..512), Format::R32G32_SFLOAT)]),
        (Kind::STORAGE_BUFFER, vec![Descriptor::Buffer(part(0..24))]),
    ];
    let bindings =
        (0..).zip(bindings).map(|(binding, (kind, descriptors))| Binding { set: 1, binding, kind, descriptors });
    let mut kernel = shader(
        "comp",
        "layout(set = 1, binding = 0) uniform samplerCubeArray cubes;
        layout(set = 1, binding = 1) uniform texture3D solids[2];
        layout(set = 1, binding = 2) uniform sampler nearest;
        layout(set = 1, binding = 3) uniform sampler2DShadow depth;
        layout(set = 1, binding = 4, r32ui) uniform uimage2D written;
        layout(set = 1, binding = 5) uniform samplerBuffer pairs;
        layout(set = 1, binding = 6) buffer Results { float results[]; };
        layout(push_constant) uniform Pushed { float pushed; };
        layout(constant_id = 3) const int chosen = 0;
        void main() {
            results[0] = textureLod(cubes, vec4(0, 1, 0, 1), 1).x;
            results[1] = texelFetch(sampler3D(solids[1], nearest), ivec3(1, 0, 1), 0).w;
            results[2] = textureLod(depth, vec3(0, 0, 0.25), 0);
            results[3] = texelFetch(pairs, 1).y;
            results[4] = pushed + chosen;
            results[5] = results.length();
            imageStore(written, ivec2(0, 1), uvec4(floatBitsToUint(9.0)));
        }",
    );
    kernel.specialization.push((3, 7));
    scene
        .steps
        .push(Step { push_constants: bytes(&[0.5]), ..step(vec![kernel], bindings.collect(), Work::Dispatch([1; 3])) });
    DEVICE.play(&mut scene).unwrap();
    assert_eq!(scene.buffers[0].bytes[..24], bytes(&[56.0, 105.0, 1.0, 67.0, 7.5, 6.0]));
    assert_eq!(scene.images[3].texels, bytes(&[0.0, 0.0, 9.0, 0.0]));
}

#[test]
fn a_draw_with_every_stage_sees_what_a_dispatch_wrote() {
    let mut scene = Scene::default();
    let target = scene.add_image(Image::flat(Format::R32_SFLOAT, [2, 1]), Shape::TYPE_2D);
    let depths = Image { texels: bytes(&[0.75, 0.25]), ..Image::flat(Format::D32_SFLOAT, [2, 1]) };
    let depth = Some(Depth { view: scene.add_image(depths, Shape::TYPE_2D), compare: vk::CompareOp::LESS });
    let corners = scene.add_buffer(bytes(&[0.0, 0.0, -1.0, -1.0, 3.0, -1.0, 0.0, 0.0]));
    let indices = Indices {
        span: scene.add_buffer(vec![0, 0, 1, 0, 2, 0]),
        kind: vk::IndexType::UINT16,
        base_vertex: 1,
        restart: false,
    };

    let last_corner =
        shader("comp", "layout(binding = 0) buffer B { vec2 at[]; }; void main() { at[3] = vec2(-1, 3); }");
    let binding = Binding::storage(0, 0, Descriptor::Buffer(corners.clone()));
    scene.steps.push(step(vec![last_corner], vec![binding], Work::Dispatch([1; 3])));
    let shaders = vec![
        shader("vert", "layout(location = 2) in vec2 at; void main() { gl_Position = vec4(at, 0.5, 1); }"),
        shader(
            "tesc",
            "layout(vertices = 3) out;
            void main() {
                gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;
                gl_TessLevelOuter[gl_InvocationID] = gl_TessLevelInner[0] = 1;
            }",
        ),
        shader(
            "tese",
            "layout(triangles) in;
            void main() { gl_Position = gl_in[int(gl_TessCoord.y + 2 * gl_TessCoord.z)].gl_Position; }",
        ),
        shader(
            "geom",
            "layout(triangles) in; layout(triangle_strip, max_vertices = 3) out;
            void main() { for (int i = 0; i < 3; i++) { gl_Position = gl_in[i].gl_Position; EmitVertex(); } }",
        ),
        shader("frag", "layout(location = 0) out float color; void main() { color = gl_FragCoord.x; }"),
    ];
    let vertices = Vertices {
        topology: vk::PrimitiveTopology::PATCH_LIST,
        patch_points: 3,
        indices: Some(indices),
        attributes: vec![Attribute { location: 2, format: Format::R32G32_SFLOAT, span: corners, stride: 8 }],
        ..Vertices::default()
    };
    scene.steps.push(step(
        shaders,
        vec![],
        Work::Draw(Draw { depth, ..draw(Geometry::Vertices(vertices), &target) }.into()),
    ));
    DEVICE.play(&mut scene).unwrap();
    assert_eq!(scene.images[0].texels, bytes(&[0.5, 0.0]));
    assert_eq!(scene.images[1].texels, bytes(&[0.5, 0.25]));
}

fn mesh_scene() -> Scene {
    let mut scene = Scene::default();
    let target = scene.add_image(Image::flat(Format::R8_UINT, [2, 1]), Shape::TYPE_2D);
    let mesh = shader(
        "mesh",
        "#extension GL_EXT_mesh_shader : require
        layout(triangles, max_vertices = 3, max_primitives = 1) out;
        void main() {
            SetMeshOutputsEXT(3, 1);
            for (int i = 0; i < 3; i++) gl_MeshVerticesEXT[i].gl_Position = vec4(i == 1 ? 3 : -1, i == 2 ? 3 : -1, 0, 1);
            gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
        }",
    );
    let pixel =
        shader("frag", "layout(location = 0) out uint color; void main() { color = 5 + uint(gl_FragCoord.x); }");
    scene.steps.push(step(vec![mesh, pixel], vec![], Work::Draw(draw(Geometry::Mesh([1; 3]), &target).into())));
    scene
}

#[test]
fn a_mesh_shader_draws() {
    let mut scene = mesh_scene();
    DEVICE.play(&mut scene).unwrap();
    assert_eq!(scene.images[0].texels, [5, 6]);
}

#[test]
fn a_scene_that_does_not_fit_together_is_refused() {
    type Spoil = fn(&mut Scene);
    let cases: [(Spoil, &str); 6] = [
        (|scene| scene.images[0].texels = vec![0; 3], "2 bytes was given 3"),
        (|scene| scene.images[0].levels = 3, "3 levels"),
        (|scene| scene.images[0].extent[0] = 1, "larger than a target"),
        (|scene| scene.images[0].format = Format::R32_UINT, "does not fit its image"),
        (|scene| _ = scene.steps[0].shaders.remove(0), "do not make a pipeline"),
        (
            |scene| {
                scene.steps[0].bindings.push(Binding::storage(
                    0,
                    0,
                    Descriptor::Buffer(Span { buffer: 0, bytes: 0..4 }),
                ))
            },
            "does not fit its buffer",
        ),
    ];
    let whole = mesh_scene();
    for (spoil, expected) in cases {
        let mut scene = whole.clone();
        spoil(&mut scene);
        let message = DEVICE.play(&mut scene).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn each_sample_of_a_target_is_filled_and_read_back() {
    let mut scene = mesh_scene();
    scene.images[0] = Image { samples: 4, texels: (10..18).collect(), ..Image::flat(Format::R8_UINT, [2, 1]) };
    let body =
        "layout(location = 0) out uint color; void main() { color = 1; gl_SampleMask[0] = 2 << int(gl_FragCoord.x); }";
    scene.steps[0].shaders[1] = shader("frag", body);
    DEVICE.play(&mut scene).unwrap();
    assert_eq!(scene.images[0].texels, [10, 1, 12, 13, 14, 15, 1, 17]);
}
