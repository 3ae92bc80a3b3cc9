#version 460
#extension GL_ARB_sparse_texture_clamp : require
// A least level beside each other way to choose one.

layout(location = 0) in vec3 at;
layout(binding = 0) uniform sampler2D picture;
layout(location = 0) out vec4 results[3];

void main() {
    results[0] = textureClampARB(picture, 4 * sin(3 * at.xy), 1.25);
    results[1] = textureOffsetClampARB(picture, at.xy, ivec2(1, -2), 1.5, 1.0);
    results[2] = textureGradClampARB(picture, at.xy, vec2(0.1, 0), vec2(0, 0.2), 2 * at.z);
}
