#version 460
// Each shape of image.

layout(location = 0) in vec3 at;
layout(binding = 0) uniform sampler1D line;
layout(binding = 1) uniform sampler2DArray layers;
layout(binding = 2) uniform sampler3D volume;
layout(binding = 3) uniform samplerCubeArray cubes;
layout(binding = 4) uniform sampler2DMS samples;
layout(binding = 5) uniform samplerBuffer row;
layout(location = 0) out vec4 results[6];

void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    results[0] = texture(line, at.x);
    results[1] = texture(layers, vec3(at.xy, pixel.x % 3));
    results[2] = texture(volume, at, 0.5);
    results[3] = textureLod(cubes, vec4(at, pixel.y % 3), 0.25);
    results[4] = texelFetch(samples, pixel, pixel.x % 4);
    results[5] = texelFetch(row, pixel.x + pixel.y);
}
