#version 460
// Cube maps, across the edges of their faces, with each way to choose a level.

layout(location = 0) in vec3 at;
layout(binding = 0) uniform samplerCube cube;
layout(binding = 1) uniform samplerCubeArray cubes;
layout(binding = 2) uniform samplerCubeShadow shadow;
layout(location = 0) out vec4 results[6];

void main() {
    vec3 way = sin(gl_FragCoord.xyx * vec3(0.13, 0.17, 0.07) + at);
    results[0] = texture(cube, way);
    results[1] = texture(cubes, vec4(way, gl_FragCoord.x / 16), 1.5);
    results[2] = textureGrad(cube, way, vec3(0), vec3(0));
    results[3] = textureGather(cubes, vec4(way, 1), 1);
    results[4] = vec4(texture(shadow, vec4(way, at.x)), textureSize(cubes, 1));
    results[5] = vec4(textureQueryLod(cube, way), textureQueryLevels(cube), 0);
}
