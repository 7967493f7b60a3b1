// Written by coefficients.py. Change that script, not this file.

// 2 / pi, with the binary point after the first word.
#define TWO_OVER_PI_WORDS \
    0x0000000000000000ul, 0xa2f9836e4e441529ul, 0xfc2757d1f534ddc0ul, 0xdb6295993c439041ul, \
    0xfe5163abdebbc561ul, 0xb7246e3a424dd2e0ul, 0x06492eea09d1921cul, 0xfe1deb1cb129a73eul, \
    0xe88235f52ebb4484ul, 0xe99c7026b45f7e41ul, 0x3991d639835339f4ul, 0x9c845f8bbdf9283bul, \
    0x1ff897ffde05980ful, 0xef2f118b5a0a6d1ful, 0x6d367ecf27cb09b7ul, 0x4f463f669e5fea2dul, \
    0x7527bac7ebe5f17bul, 0x3d0739f78a5292eaul, 0x6bfb5fb11f8d5d08ul, 0x56033046fc7b6babul,

#if REAL_BITS == 32
#define PI (0x1.921fb6p+1f)
#define PI_REST (-0x1.777a5cp-24f)
#define LN2 (0x1.62e43p-1f)
#define LN2_REST (-0x1.05c61p-29f)
#define LOG10_2 (0x1.344136p-2f)
#define LOG10_2_REST (-0x1.ec10cp-27f)
#define INVERSE_PI (0x1.45f306p-2f)
#define LOG2_E (0x1.715476p+0f)
#define LOG2_10 (0x1.a934fp+1f)
#define LOG10_E (0x1.bcb7b2p-2f)
#define SQRT_HALF (0x1.6a09e6p-1f)
#define HALF_PI_PART1 (0x1.921fb4p+0f)
#define HALF_PI_PART2 (0x1.4442dp-24f)
#define HALF_PI_PART3 (0x1.846988p-48f)
#define LN2_PART1 (0x1.62e4p-1f)
#define LN2_PART2 (0x1.7f7d1cp-20f)
// base^x = 1 + x P(x), to 28.9 bits
#define EXP_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.6ae6f6p-10f, 0x1.1267a4p-7f), 0x1.555824p-5f), \
    0x1.55541ap-3f), 0x1.fffffcp-2f), 0x1p+0f)
// base^x = 1 + x P(x), to 23.4 bits
#define EXP2_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, 0x1.5bb9f4p-10f, 0x1.3ceab6p-7f), 0x1.c6b754p-5f), \
    0x1.ebf9bcp-3f), 0x1.62e42ap-1f)
// base^x = 1 + x P(x), to 28.9 bits
#define EXP10_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.a68bb6p-3f, 0x1.158476p-1f), 0x1.2bd9d8p+0f), \
    0x1.046f68p+1f), 0x1.53524ap+1f), 0x1.26bb1cp+1f)
// e^x = 1 + x + x^2 P(x), to 26.2 bits
#define EXPM1_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, 0x1.6bec02p-10f, 0x1.122786p-7f), 0x1.555674p-5f), \
    0x1.5554bp-3f), 0x1.fffffep-2f)
// f(x) = ... + x^3 P(x^2), to 30.2 bits
#define LOG_RATIO_POLYNOMIAL(x) \
    mad(x, mad(x, 0x1.31e19ap-2f, 0x1.995ecap-2f), 0x1.55557ap-1f)
// f(x) = ... + x^3 P(x^2), to 27.8 bits
#define SIN_POLYNOMIAL(x) \
    mad(x, mad(x, -0x1.9919aap-13f, 0x1.1106cp-7f), -0x1.555544p-3f)
// cos x = 1 + x^2 P(x^2), to 24.5 bits
#define COS_POLYNOMIAL(x) \
    mad(x, mad(x, -0x1.641c98p-10f, 0x1.553d5cp-5f), -0x1.ffffacp-2f)
// f(x) = ... + x^3 P(x^2), to 27.6 bits
#define ASIN_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, 0x1.596e0ap-5f, 0x1.8c2732p-6f), 0x1.747e64p-5f), \
    0x1.3301e4p-4f), 0x1.5555c8p-3f)
// f(x) = ... + x^3 P(x^2), to 25.8 bits
#define ATAN_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.7ed09cp-9f, -0x1.0c2b48p-6f), \
    0x1.61fd34p-5f), -0x1.35567p-4f), 0x1.b4e10cp-4f), -0x1.230ad8p-3f), 0x1.9978f4p-3f), \
    -0x1.5554dcp-2f)
// f(x) = ... + x^3 P(x^2), to 25.3 bits
#define SINH_POLYNOMIAL(x) \
    mad(x, mad(x, 0x1.ab3c6p-13f, 0x1.10f77cp-7f), 0x1.555598p-3f)
// f(x) = x^1 P(x^2), to 24.6 bits
#define ERF_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, -0x1.273fd6p-11f, 0x1.4246e4p-8f), -0x1.b5a36p-6f), \
    0x1.ce0944p-4f), -0x1.812674p-2f), 0x1.20dd74p+0f)
// erf(1 + x) = 1 - P(x)^8, to 25.6 bits
#define ERF_TAIL_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.45a038p-13f, -0x1.a0df84p-10f), \
    0x1.758bbep-9f), 0x1.3100b8p-6f), -0x1.4b453ep-5f), -0x1.0c1024p-2f), 0x1.965024p-1f)
// erfc x = e^(-x^2) P((x - 3) / (x + 3)) / (x + 3), to 23.2 bits
#define ERFC_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.db9224p-15f, 0x1.8d75f8p-9f), \
    -0x1.a7fb8cp-10f), -0x1.b89e7ep-6f), 0x1.e9fa54p-4f), -0x1.3de78ap-2f), 0x1.2e316p-1f), \
    -0x1.c44c58p-1f), 0x1.12f22p+0f)
// f(x) = x^1 P(x^2), to 37.8 bits
#define WIDE_LOG2_RATIO_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, 0x1.5ce8e434936f9p-2, 0x1.a58d81972e314p-2), \
    0x1.27777ff6698e1p-1), 0x1.ec709d12bf02cp-1), 0x1.71547652bedfep+1)
// base^x = 1 + x P(x), to 28.9 bits
#define WIDE_EXP2_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.41fb882f7942ap-13, 0x1.5f3e7e87f59fcp-10), \
    0x1.3b2d4da269f77p-7), 0x1.c6aee83c6a126p-5), 0x1.ebfbdc3ac757dp-3), 0x1.62e430af5c1e6p-1)
// (1 + x)^0.8 = 1 + x P(x), to 20.7 bits
#define FROM_SRGB_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.379e42p-3f, 0x1.0f0aeep-2f), 0x1.ca99e2p-3f), \
    0x1.11d3bp-4f), 0x1.9449fap-5f), -0x1.40d736p-4f), 0x1.99a0bcp-1f)
// (1 + x)^1.667 = 1 + x P(x), to 15.4 bits
#define TO_SRGB_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, -0x1.40d4bep-4f, -0x1.34ab62p-4f), -0x1.d1ff28p-4f), \
    0x1.16576cp-1f), 0x1.aa6f52p+0f)
#endif

#if REAL_BITS == 64
#define PI (0x1.921fb54442d18p+1)
#define PI_REST (0x1.1a62633145c07p-53)
#define LN2 (0x1.62e42fefa39efp-1)
#define LN2_REST (0x1.abc9e3b39803fp-56)
#define LOG10_2 (0x1.34413509f79ffp-2)
#define LOG10_2_REST (-0x1.9dc1da994fd21p-59)
#define TWO_THIRDS (0x1.5555555555555p-1)
#define TWO_THIRDS_REST (0x1.5555555555555p-55)
#define INVERSE_PI (0x1.45f306dc9c883p-2)
#define LOG2_E (0x1.71547652b82fep+0)
#define LOG2_10 (0x1.a934f0979a371p+1)
#define LOG10_E (0x1.bcb7b1526e50ep-2)
#define SQRT_HALF (0x1.6a09e667f3bcdp-1)
#define SQRT_TWO_PI (0x1.40d931ff62706p+1)
#define LOG_SQRT_TWO_PI (0x1.d67f1c864beb5p-1)
#define HALF_PI_PART1 (0x1.921fb54442d18p+0)
#define HALF_PI_PART2 (0x1.1a62633145c06p-54)
#define HALF_PI_PART3 (0x1.c1cd129024e08p-107)
#define LN2_PART1 (0x1.62e42fefa3p-1)
#define LN2_PART2 (0x1.3de6af278ece6p-42)
// base^x = 1 + x P(x), to 58.0 bits
#define EXP_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.ad591ee67e22ep-26, \
    0x1.28afb0b95e5ddp-22), 0x1.71df4932e56dbp-19), 0x1.a019974133f09p-16), \
    0x1.a01a011183672p-13), 0x1.6c16c185647bep-10), 0x1.111111112f976p-7), 0x1.5555555550169p-5), \
    0x1.55555555554b3p-3), 0x1.000000000000bp-1), 0x1p+0)
// base^x = 1 + x P(x), to 58.0 bits
#define EXP2_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.e79b4d5709e7fp-32, \
    0x1.e61b72204f6d1p-28), 0x1.b5267d5bc0ae1p-24), 0x1.62bfc78a74737p-20), \
    0x1.ffcbfba9298f4p-17), 0x1.4309130edfcacp-13), 0x1.5d87fe78cd858p-10), \
    0x1.3b2ab6fba00fap-7), 0x1.c6b08d7049fe7p-5), 0x1.ebfbdff82c5a4p-3), 0x1.62e42fefa39efp-1)
// base^x = 1 + x P(x), to 58.0 bits
#define EXP10_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.f9952bdfdaf2p-13, \
    0x1.2f74805c14ac9p-10), 0x1.4898b500ec935p-8), 0x1.41165e4ae13ffp-6), 0x1.16e4df63a19dep-4), \
    0x1.a7ed70a1f2e5ep-3), 0x1.1429ffd1f3b65p-1), 0x1.2bd7609fd4f0bp+0), 0x1.0470591de2c28p+1), \
    0x1.53524c73cea77p+1), 0x1.26bb1bbb55516p+1)
// e^x = 1 + x + x^2 P(x), to 61.7 bits
#define EXPM1_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.1ee888082f937p-29, \
    0x1.af5e830cd949ap-26), 0x1.27e53633cb8b2p-22), 0x1.71ddf8773e0adp-19), \
    0x1.a01a017bbedfcp-16), 0x1.a01a01afd69dp-13), 0x1.6c16c16c1f09fp-10), 0x1.111111110f6d4p-7), \
    0x1.555555555553fp-5), 0x1.5555555555559p-3), 0x1p-1)
// f(x) = ... + x^3 P(x^2), to 59.5 bits
#define LOG_RATIO_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.2f0495f6a168ap-3, 0x1.39a1d2a4833d7p-3), \
    0x1.74663dd5de4edp-3), 0x1.c71c520f5955cp-3), 0x1.24924941e8c53p-2), 0x1.999999997fe63p-2), \
    0x1.5555555555592p-1)
// f(x) = ... + x^3 P(x^2), to 57.7 bits
#define SIN_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.5d79b494b2c0dp-33, -0x1.ae5e0f99b0fc6p-26), \
    0x1.71de3509f7e3ap-19), -0x1.a01a019b942f7p-13), 0x1.111111110f499p-7), \
    -0x1.5555555555546p-3)
// cos x = 1 + x^2 P(x^2), to 53.6 bits
#define COS_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.1b767ff86487bp-29, -0x1.27defdba52b06p-22), \
    0x1.a019f7654bfe7p-16), -0x1.6c16c16338c4cp-10), 0x1.555555554e3a8p-5), \
    -0x1.fffffffffff86p-2)
// f(x) = ... + x^3 P(x^2), to 55.9 bits
#define ASIN_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, \
    0x1.056dea58c20f6p-5, -0x1.09d4aef7f6685p-6), 0x1.3ff5b1ca70e25p-6), 0x1.abcdc55f09415p-8), \
    0x1.8ec32dd9c2fd5p-7), 0x1.c6fdb9fac87dcp-7), 0x1.1c6be20956f9cp-6), 0x1.6e89f43a08418p-6), \
    0x1.f1c72c392d92bp-6), 0x1.6db6db427a1d2p-5), 0x1.333333336e7fbp-4), 0x1.555555555539p-3)
// f(x) = ... + x^3 P(x^2), to 55.0 bits
#define ATAN_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, \
    mad(x, mad(x, mad(x, mad(x, mad(x, -0x1.53e279ec2e927p-16, 0x1.d3b709f97c8e1p-13), \
    -0x1.3127fc19d2038p-10), 0x1.f969abe77a8e6p-9), -0x1.2cf5f64a8a17dp-7), \
    0x1.162b3f29dca8ap-6), -0x1.a725a59a6c488p-6), 0x1.171575fad1e8ep-5), -0x1.4f44e5226b23ep-5), \
    0x1.7ee3da00cfecdp-5), -0x1.ad32b0349aa8fp-5), 0x1.e178147054a33p-5), -0x1.11089cb971dfap-4), \
    0x1.3b12b2ddac5efp-4), -0x1.745d022fcc72p-4), 0x1.c71c709e02d89p-4), -0x1.2492491fa18a7p-3), \
    0x1.99999999840d9p-3), -0x1.555555555544cp-2)
// f(x) = ... + x^3 P(x^2), to 63.3 bits
#define SINH_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.b4c75d460d935p-41, 0x1.611a5614a9dd8p-33), \
    0x1.ae64671b30a51p-26), 0x1.71de3a465aff9p-19), 0x1.a01a01a02899fp-13), \
    0x1.11111111110a6p-7), 0x1.5555555555556p-3)
// f(x) = x^1 P(x^2), to 56.9 bits
#define ERF_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, \
    -0x1.abaf551369e45p-31, 0x1.d71b70d49eb4fp-27), -0x1.5c07364d0fceap-23), \
    0x1.b97fd692bfb2dp-20), -0x1.f4ca4dbbc3582p-17), 0x1.f9a2baae5ea22p-14), \
    -0x1.c02db03e14d47p-11), 0x1.565bccf92ce6p-8), -0x1.b82ce311faa1ep-6), 0x1.ce2f21a040d19p-4), \
    -0x1.812746b0379bdp-2), 0x1.20dd750429b6dp+0)
// erf(1 + x) = 1 - P(x)^8, to 52.3 bits
#define ERF_TAIL_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, \
    mad(x, mad(x, mad(x, 0x1.777ace72c5b63p-40, -0x1.4d94c1ee587bdp-35), 0x1.f7dd9ba9e3b31p-32), \
    -0x1.76a9f6eef0a2cp-29), 0x1.347630ea54472p-28), 0x1.3a16a75b3a158p-25), \
    -0x1.58ee4b0f8a526p-23), -0x1.66dad26946a52p-27), -0x1.312cbfc480fdap-18), \
    0x1.aac66054f4255p-15), -0x1.a8d531290f503p-16), -0x1.531b95316e666p-10), \
    0x1.5540886420e2fp-9), 0x1.32ad9669a137bp-6), -0x1.4b6d8853491b5p-5), -0x1.0c0fce1dacff8p-2), \
    0x1.9650246fa6552p-1)
// erfc x = e^(-x^2) P((x - 3) / (x + 3)) / (x + 3), to 53.9 bits
#define ERFC_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, \
    mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, -0x1.d646b453ccc1fp-29, \
    -0x1.2201648aad40cp-29), 0x1.496c768f2e7fcp-25), 0x1.839bb696326d5p-25), \
    -0x1.d286114d477ccp-23), -0x1.b2b09a0d203f2p-22), 0x1.089f4328aaea8p-20), \
    0x1.72c29f0648339p-19), -0x1.3e4372b09558ep-18), -0x1.2514ef2706bd1p-16), \
    0x1.fdf57c747e071p-16), 0x1.c324c78ee9144p-14), -0x1.2238dbef0f005p-12), \
    -0x1.1f78ded978448p-11), 0x1.8dae399aa849dp-9), -0x1.3dd3e72e861dap-10), \
    -0x1.b78993d56f3e3p-6), 0x1.e995f11b1cc28p-4), -0x1.3deb21415e772p-2), 0x1.2e326945de284p-1), \
    -0x1.c44c471baa369p-1), 0x1.12f21ddd9f5e2p+0)
// f(x) = ... + x^5 P(x^2), to 66.3 bits
#define LOG_RATIO_TAIL_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, 0x1.0e41ae7f91093p-3, 0x1.0f8008082e7edp-3), \
    0x1.3b1eea988c973p-3), 0x1.745ce9ec391bap-3), 0x1.c71c722d49eb1p-3), 0x1.2492492457ec1p-2), \
    0x1.9999999999b2fp-2)
// 1 / gamma(1 + x) = 1 + x P(x), to 60.7 bits
#define GAMMA_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, mad(x, \
    mad(x, mad(x, 0x1.5f9e2af3b66efp-28, 0x1.537343e81f5d6p-28), -0x1.b9b587f0e0ca7p-23), \
    0x1.3045d5c950fa7p-20), -0x1.4fac5b59dbc83p-20), -0x1.51cef9e05ca49p-16), \
    0x1.0c8a788c1e795p-13), -0x1.c364fccf53ff7p-13), -0x1.317112cd8fed6p-10), \
    0x1.d919c52722765p-8), -0x1.3b4af28484ceep-7), -0x1.59af103c3335ap-5), 0x1.5512320b43fc3p-3), \
    -0x1.5815e8fa2707p-5), -0x1.4fcf4026afa2ep-1), 0x1.2788cfc6fb619p-1)
// log gamma x = (x - 1/2) log x - x + log sqrt(2 pi) + P(1 / x^2) / x, to 59.5 bits
#define STIRLING_POLYNOMIAL(x) \
    mad(x, mad(x, mad(x, -0x1.365ce0860e4d1p-11, 0x1.a0196fbaff57dp-11), -0x1.6c16c167976a8p-9), \
    0x1.5555555555542p-4)
#endif
