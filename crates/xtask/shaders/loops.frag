#version 460
// A loop that pixels leave at different times, a table after the code, and an array in registers.

layout(location = 0) in vec2 at;
layout(binding = 0) uniform Scale { vec4 scales[4]; };
layout(location = 0) out vec4 color;

const float WEIGHTS[20] = float[](3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4);

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    float sums[4] = float[](0, 0, 0, 0);
    for (int i = 0; i < pixel.x % 7; i++) {
        if (i == pixel.y % 5) continue;
        sums[i % 4] += WEIGHTS[(i + pixel.y) % 20] * dot(scales[i % 4].xy, at);
    }
    color = vec4(sums[0], sums[1], sums[2], sums[3] + 1);
}
