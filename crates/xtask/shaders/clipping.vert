#version 460
// Clip distances, and a texture read in the vertex stage.

layout(location = 0) in vec4 position;
layout(binding = 0) uniform sampler2D heights;
layout(location = 0) out vec4 height;

void main() {
    height = textureLod(heights, position.xy, 0.5);
    gl_Position = position;
    gl_ClipDistance[0] = 0.6 - position.x;
    gl_ClipDistance[1] = position.y + height.x;
}
