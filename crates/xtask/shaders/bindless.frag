#version 460
#extension GL_EXT_nonuniform_qualifier : require
// Descriptors that each pixel picks for itself.

layout(location = 0) in vec2 at;
layout(binding = 0) uniform sampler2D pictures[];
layout(set = 1, binding = 0) uniform Material { vec4 tint; } materials[3];
layout(location = 0) out vec4 own;

void main() {
    int index = int(gl_FragCoord.x + gl_FragCoord.y) % 3;
    own = textureLod(pictures[nonuniformEXT(index)], at, 0) * materials[nonuniformEXT(index)].tint;
}
