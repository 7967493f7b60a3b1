// In the manner of a graph compiler's output: constant sizes, one flat index, and casts everywhere.

// A depthwise 3 x 3 convolution of 96 planes of 60 x 60, with a clipped activation.
__kernel void fused_depthwise_clip(__global float *restrict out, __global const float *restrict in,
                                   __global const float *restrict w)
{
  int v_ = ((((int)get_group_id(0)) * 128) + ((int)get_local_id(0)));
  float acc[1];
  acc[0] = 0.000000e+00f;
  for (int di = 0; di < 3; ++di) {
    for (int dj = 0; dj < 3; ++dj) {
      float padded;
      if (((((1 <= (((v_ % 3600) / 60) + di)) && ((((v_ % 3600) / 60) + di) < 61))
            && (1 <= ((v_ % 60) + dj))) && (((v_ % 60) + dj) < 61))) {
        padded = in[(((v_ + (di * 60)) + dj) - 61)];
      } else {
        padded = 0.000000e+00f;
      }
      acc[0] = (acc[0] + (padded * w[((((v_ / 3600) * 9) + (di * 3)) + dj)]));
    }
  }
  out[v_] = max(min(acc[0], 6.000000e+00f), 0.000000e+00f);
}

// From planes to interleaved channels.
__kernel void fused_layout_transform(__global float *restrict out, __global const float *restrict in)
{
  for (int outer = 0; outer < 3; ++outer) {
    int v_ = (((outer * 115200) + (((int)get_group_id(0)) * 128)) + ((int)get_local_id(0)));
    out[v_] = in[(((v_ % 96) * 3600) + (v_ / 96))];
  }
}

// Takes the mean of each pixel's channels away from them.
__kernel void fused_mean_subtract(__global float *restrict out, __global const float *restrict in)
{
  int v_ = ((((int)get_group_id(0)) * 16) + ((int)get_local_id(0)));
  float sum[1];
  sum[0] = 0.000000e+00f;
  for (int k = 0; k < 96; ++k) {
    sum[0] = (sum[0] + in[((v_ * 96) + k)]);
  }
  for (int c = 0; c < 96; ++c) {
    out[((v_ * 96) + c)] = (in[((v_ * 96) + c)] - (sum[0] * 1.041667e-02f));
  }
}
