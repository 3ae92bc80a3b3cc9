#version 460

layout(triangles, fractional_odd_spacing, ccw) in;
layout(location = 0) in vec2 pushes[];
layout(location = 1) patch in vec2 mean;
layout(location = 0) out vec4 color;

void main() {
    vec3 at = gl_TessCoord;
    gl_Position = at.x * gl_in[0].gl_Position + at.y * gl_in[1].gl_Position + at.z * gl_in[2].gl_Position;
    gl_Position.xy += at.x * at.y * pushes[2] + at.y * at.z * mean;
    color = vec4(at, gl_PrimitiveID);
}
