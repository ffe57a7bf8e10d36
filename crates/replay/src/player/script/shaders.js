// The programs that the graphics card runs. Colours are lit in linear light.

export const MOST_LAMPS = 8;

const HEADER = `#version 300 es
precision highp float;
precision highp sampler2DShadow;
uniform mat4 projection;
uniform mat4 sunProjection;
uniform vec3 eye;
uniform vec3 sun;
uniform float shadowTexel;
`;

const SUNLIGHT = `
uniform sampler2DShadow shadows;

float sunlight(vec3 point, vec3 normal) {
  vec3 at = (sunProjection * vec4(point + normal * shadowTexel * 2.5, 1.0)).xyz * 0.5 + 0.5;
  vec2 texel = 1.1 / vec2(textureSize(shadows, 0));
  float lit = 0.0;
  for (int tap = 0; tap < 9; tap++) {
    lit += texture(shadows, vec3(at.xy + vec2(tap % 3 - 1, tap / 3 - 1) * texel, min(at.z, 1.0) - 0.0002));
  }
  vec2 edge = abs(at.xy - 0.5);
  return mix(lit / 9.0, 1.0, smoothstep(0.46, 0.5, max(edge.x, edge.y)));
}
`;

const SOLID_VERTEX = `${HEADER}
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 normal;
layout(location = 2) in mat4 placement;
layout(location = 6) in vec4 paint;
out vec3 point;
out vec3 facing;
flat out vec4 color;

void main() {
  mat3 m = mat3(placement);
  point = (placement * vec4(position, 1.0)).xyz;
  facing = mat3(cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])) * normal;
  color = vec4(pow(paint.rgb / 255.0, vec3(2.2)), paint.a);
  gl_Position = projection * vec4(point, 1.0);
}
`;

/** What shines casts no shadow. */
export const SHADOW_PROGRAM = [SOLID_VERTEX, `${HEADER}flat in vec4 color;
void main() { if (color.a > 1.5) discard; }`];

export const SOLID_PROGRAM = [
  SOLID_VERTEX,
  `${HEADER}${SUNLIGHT}
uniform float daylight;
uniform vec3 lampPlaces[${MOST_LAMPS}];
uniform vec3 lampColors[${MOST_LAMPS}];
uniform int lampCount;
in vec3 point;
in vec3 facing;
flat in vec4 color;
out vec4 pixel;

void main() {
  vec3 toEye = normalize(eye - point);
  vec3 normal = normalize(facing);
  // Open surfaces and mirrored things are seen from either side.
  if (dot(normal, cross(dFdx(point), dFdy(point))) < 0.0) normal = -normal;
  float sunny = max(dot(normal, sun), 0.0) * sunlight(point, normal);
  vec3 light = mix(vec3(0.2, 0.19, 0.18), vec3(0.44, 0.47, 0.53), normal.z * 0.5 + 0.5);
  light += 0.14 * max(dot(normal, toEye), 0.0) + vec3(0.62, 0.58, 0.52) * sunny;
  light *= daylight;
  for (int lamp = 0; lamp < lampCount; lamp++) {
    vec3 way = lampPlaces[lamp] - point;
    vec3 shine = lampColors[lamp] * max(dot(normal, normalize(way)), 0.0) / max(dot(way, way), 0.01);
    light += 0.7 * shine / (1.0 + shine);
  }
  float gloss = 0.14 * sunny * pow(max(dot(normal, normalize(sun + toEye)), 0.0), 40.0);
  vec3 shade = color.rgb * light + gloss;
  // The fourth part of the colour is 1 for what is chosen, and 2 for what shines.
  if (color.a > 1.5) shade = color.rgb;
  else if (color.a > 0.5) shade = shade * 1.15 + vec3(0.03, 0.1, 0.24);
  pixel = vec4(pow(min(shade, 1.0), vec3(1.0 / 2.2)), 1.0);
}
`,
];

/** Unless a model paints it, the floor is only lines and shadows, so the page's own colour shows through in light and in dark. */
export const FLOOR_PROGRAM = [
  `${HEADER}
uniform vec4 disc;
out vec3 point;

void main() {
  point = disc.xyz + disc.w * vec3(vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0 - 1.0, 0.0);
  gl_Position = projection * vec4(point, 1.0);
  gl_Position.z = 0.0;
}
`,
  `${HEADER}${SUNLIGHT}
uniform vec4 disc;
uniform float cell;
uniform vec4 ground;
in vec3 point;
out vec4 pixel;

float lines(float spacing) {
  vec2 at = point.xy / spacing;
  vec2 width = fwidth(at);
  vec2 line = 1.0 - min(abs(fract(at - 0.5) - 0.5) / width, 1.0);
  line *= 1.0 - smoothstep(0.08, 0.3, width);
  return max(line.x, line.y);
}

void main() {
  float fade = 1.0 - smoothstep(0.3, 1.0, distance(point, disc.xyz) / disc.w);
  float ink = fade * max(0.15 * lines(cell), 0.3 * lines(5.0 * cell));
  float shadow = 0.26 * (1.0 - sunlight(point, vec3(0.0)));
  pixel = vec4(vec3(0.47, 0.53, 0.62) * ink * (1.0 - shadow) + vec3(0.02, 0.04, 0.1) * shadow, ink + shadow * (1.0 - ink));
  pixel += ground * fade * (1.0 - pixel.a);
}
`,
];
