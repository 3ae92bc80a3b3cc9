#version 460
// Attributes of several types, an array that each vertex indexes, push constants and instances.

layout(location = 0) in vec3 position;
layout(location = 1) in uvec2 joints;
layout(location = 3) in float weight;
layout(set = 1, binding = 2) readonly buffer Skeleton { mat4 bones[]; };
layout(push_constant) uniform Camera { mat4 view; vec2 step; };
layout(location = 0) out vec3 world;
layout(location = 2) flat out uint vertex;
layout(location = 3) noperspective out float shade;

void main() {
    vec4 placed = mix(bones[joints.x] * vec4(position, 1), bones[joints.y + 2] * vec4(position, 1), weight);
    placed.xy += 0.2 * step * gl_InstanceIndex;
    world = placed.xyz;
    vertex = gl_VertexIndex;
    shade = weight;
    gl_Position = view * placed;
}
