#version 460
// Gathers and comparisons, with offsets that are constant and that are not.

layout(location = 0) in vec3 at;
layout(binding = 0) uniform sampler2DArray layers;
layout(binding = 1) uniform isampler2D numbers;
layout(binding = 2) uniform sampler2DArrayShadow shadows;
layout(binding = 3) uniform sampler1DArrayShadow lines;
layout(location = 0) out vec4 results[5];

void main() {
    const ivec2 offsets[4] = {{-8, 7}, {1, 0}, {3, -2}, {0, 5}};
    results[0] = textureGatherOffset(layers, 2 * at, ivec2(gl_FragCoord.xy) % 9 - 4, 3);
    results[1] = textureGatherOffsets(numbers, at.xy, offsets, 1);
    results[2] = textureGather(shadows, 2 * at, at.z);
    results[3] = vec4(textureGradOffset(shadows, at.xyzx, at.xy, at.yz, ivec2(2, -1)), texture(lines, at), textureSize(lines, 1));
    results[4] = texelFetchOffset(numbers, ivec2(gl_FragCoord.xy) % 3, 1, ivec2(2, 1));
}
