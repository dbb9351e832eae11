"""Calls into the libraries, a line each, over the names in `materials.py`."""

import ast
import importlib.util
from pathlib import Path


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


_IN_BOTH_VERSIONS = lines("""
    Resize(64)
    Resize((70, 200), Mode.BICUBIC)
    Resize(48, Mode.NEAREST_EXACT)
    Resize(130, antialias=False)
    CenterCrop((64, 180))
    Pad((3, 4), padding_mode="reflect")
    Pad(5, padding_mode="symmetric")
    FiveCrop(32)
    TenCrop(32)
    Grayscale(3)
    RandomCrop(64, padding=4)
    RandomResizedCrop(48)
    RandomHorizontalFlip()
    RandomVerticalFlip()
    RandomRotation(40, expand=True)
    RandomAffine(20, (0.1, 0.2), (0.8, 1.2), 10, Mode.BILINEAR)
    RandomPerspective()
    ElasticTransform(20.0)
    ColorJitter(0.4, 0.4, 0.4, 0.1)
    GaussianBlur(5)
    RandomGrayscale(0.5)
    RandomInvert()
    RandomSolarize(0.5)
    RandomAdjustSharpness(2)
    RandomAutocontrast()
    RandomErasing(value="random")
    ConvertImageDtype(torch.float16)
    ToPILImage()
""")
_ON_BYTES = lines("""
    RandomPosterize(3)
    RandomEqualize()
    AutoAugment()
    RandAugment()
    TrivialAugmentWide()
""")
_FUNCTIONS = lines("""
    resize(image, [224, 224])
    resize(image, [33], Mode.BICUBIC, max_size=40)
    resized_crop(image, 5, 9, 60, 80, [32, 32])
    crop(image, -4, 100, 50, 70)
    pad(image, [1, 2, 3, 4], padding_mode="edge")
    hflip(image)
    rotate(image, 90)
    rotate(floats, 17, Mode.BILINEAR, fill=[0.5])
    affine(floats, 10, [3, -4], 1.1, [5, 0], Mode.BILINEAR)
    perspective(floats, CORNERS, MOVED)
    normalize(floats, MEAN, STD)
    adjust_brightness(image, 1.3)
    adjust_contrast(image, 0.6)
    adjust_saturation(image, 1.5)
    adjust_hue(image, 0.2)
    adjust_gamma(image, 0.7)
    adjust_sharpness(image, 1.8)
    autocontrast(image // 2)
    equalize(image)
    gaussian_blur(image, [7, 3], [1.5, 0.8])
    rgb_to_grayscale(image)
    erase(image, 3, 4, 10, 20, torch.tensor(7))
    convert_image_dtype(image, torch.int16)
    convert_image_dtype(floats, torch.uint8)
    to_tensor(picture)
    pil_to_tensor(picture)
""")
_ON_SAMPLES = lines("""
    Resize(64)
    CenterCrop(64)
    Pad(6)
    RandomHorizontalFlip()
    RandomResizedCrop(48)
    RandomRotation(30)
    RandomAffine(15, (0.1, 0.1))
    RandomPerspective()
    RandomIoUCrop()
    RandomZoomOut()
    RandomShortestSize([60, 80], 120)
    RandomResize(40, 90)
    ScaleJitter((80, 80))
    RandomPhotometricDistort()
    RandomChannelPermutation()
    ConvertBoundingBoxFormat("CXCYWH")
    ClampBoundingBoxes()
    SanitizeBoundingBoxes(min_size=15)
    ToDtype({tv_tensors.Image: torch.float32, "others": None}, scale=True)
    ToPureTensor()
    RandomChoice([v2.Pad(2), v2.RandomCrop(50)])
    RandomOrder([v2.Pad(2), v2.RandomCrop(50)])
""")
TORCHVISION = [
    *(f"often({version}.{each}, floats)" for version in ("v1", "v2") for each in _IN_BOTH_VERSIONS),
    *(f"often({version}.{each}, image)" for version in ("v1", "v2") for each in _ON_BYTES),
    *(f"{version}.{each}" for version in ("F1", "F2") for each in _FUNCTIONS),
    *(f"often(v2.{each}, sample())" for each in _ON_SAMPLES),
    *lines("""
    v1.Compose([v1.RandomResizedCrop(64), v1.ColorJitter(0.3), v1.ToTensor(), v1.Normalize(MEAN, STD)])(picture)
    v2.Compose([v2.ToImage(), v2.Resize(64), v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD)])(picture)
    torch.nn.Sequential(v1.CenterCrop(40), v1.Normalize(MEAN, STD))(floats)
    often(v2.RandomApply(torch.nn.ModuleList([v2.RandomCrop(30)])), image)
    repr(v2.Compose([v2.Resize(8), v2.RandomApply([v2.Pad(1)]), torch.nn.Sequential(v1.Pad(2))]))
    pickle.loads(pickle.dumps(v2.Compose([v2.Resize(20), v2.RandomCrop(9)])))(image)
    often(v2.MixUp(alpha=0.4, num_classes=4), torch.stack([floats, 1 - floats]), labels[:2])
    often(v2.CutMix(num_classes=4), torch.stack([floats, 1 - floats]), labels[:2])
    v2.GaussianNoise()(floats)
    v2.LinearTransformation(noise(48, 48), noise(48))(floats[:, :4, :4])
    v2.UniformTemporalSubsample(3)(tv_tensors.Video(torch.stack([image + at for at in range(8)])))
    F2.resize(image, [40, 50], Mode.LANCZOS)
    F2.rotate(tv_tensors.BoundingBoxes(boxes[:5, [0, 1, 2, 3, 0]], format="XYWHR", canvas_size=(99, 99)), 20)
    [(b + 1, 1 / b, b[0], b.T, b.clone(), b.to(torch.int32), b.unbind(), b.max(0), *b) for b in [sample()["boxes"]]]
    [(torch.cat([b, b]), boxes[:9] / b, copy.deepcopy(b), b.mul_(2), b) for b in [sample()["boxes"]]]
    ops.box_convert(boxes, "xyxy", "cxcywh")
    ops.box_area(boxes)
    ops.box_iou(boxes, boxes[:7])
    ops.generalized_box_iou(boxes, boxes[:7])
    ops.distance_box_iou(boxes, boxes[:7])
    ops.complete_box_iou(boxes, boxes[:7])
    ops.generalized_box_iou_loss(boxes, boxes.flip(0))
    ops.clip_boxes_to_image(boxes, (50, 60))
    ops.remove_small_boxes(boxes, 20)
    tv_tensors.BoundingBoxes(sample()["boxes"], format="XYXY", canvas_size=(9, 9), dtype=torch.float64)
    ops.masks_to_boxes(image > 200)
    utils.make_grid([floats, 1 - floats, floats / 2], nrow=2, normalize=True)
    utils.draw_bounding_boxes(image, boxes[:4], colors="red")
    utils.draw_segmentation_masks(image, image > 200)
    """),
]

TORCHAUDIO = lines("""
    AF.spectrogram(wave, 0, torch.hann_window(400), 400, 160, 400, 2, False)
    AF.melscale_fbanks(201, 0, 8000, 40, RATE, "slaney", "slaney")
    AF.linear_fbanks(201, 0, 8000, 40, RATE)
    AF.create_dct(13, 40, "ortho")
    AF.amplitude_to_DB(spectrum().abs(), 20, 1e-10, 0, 80)
    AF.DB_to_amplitude(wave, 1, 0.5)
    AF.resample(wave, RATE, 22050)
    AF.resample(wave, 44100, RATE, resampling_method="sinc_interp_kaiser")
    AF.compute_deltas(spectrum().abs())
    AF.detect_pitch_frequency(wave, RATE)
    AF.mask_along_axis(spectrum().abs(), 20, 0, 1)
    AF.mask_along_axis_iid(spectrum().abs()[None], 20, 0, 3)
    AF.mu_law_encoding(wave, 256)
    AF.mu_law_decoding(labels * 60, 256)
    AF.sliding_window_cmn(spectrum().abs(), 20, 5, norm_vars=True)
    AF.pitch_shift(wave[:, :4000], RATE, 12)
    AF.speed(wave, RATE, 1.25)
    AF.add_noise(wave, noise(2, RATE), torch.tensor([3.0, 10.0]))
    AF.convolve(wave, noise(2, 31), "same")
    AF.fftconvolve(wave, noise(2, 301))
    AF.preemphasis(wave)
    AF.contrast(wave)
    AF.dcshift(wave, 0.2, 0.05)
    AF.gain(wave, 3)
    AF.dither(wave)
    AF.dither(wave[:, :500], "GPDF")
    AF.phaser(wave[:, :300], RATE)
    AF.flanger(wave[:, :200], RATE)
    AF.edit_distance(labels[:9], labels[9:20])
    AF.frechet_distance(noise(3), torch.eye(3), noise(3, seed=1), torch.eye(3) * 2)
    AF.psd(spectrum())
    AF.rtf_power(AF.psd(spectrum()), AF.psd(spectrum() + 1), 0)
    AF.apply_beamforming(AF.mvdr_weights_souden(AF.psd(spectrum()), AF.psd(spectrum() + 1), 0), spectrum())
    AT.Spectrogram(power=None)(wave)
    AT.InverseSpectrogram(128, hop_length=32)(spectrum())
    AT.GriffinLim(128, 3, hop_length=32)(spectrum().abs())
    AT.MelSpectrogram(n_mels=64)(wave)
    AT.MelSpectrogram(n_mels=64).double()(wave.double())
    AT.MelSpectrogram(n_mels=64).to("cpu", torch.float64).eval().state_dict()
    AT.MelScale(20, n_stft=65)(spectrum().abs())
    AT.InverseMelScale(65, 20)(noise(20, 9).abs())
    AT.AmplitudeToDB(top_db=60)(spectrum().abs())
    AT.MFCC(melkwargs={"n_mels": 64})(wave)
    AT.LFCC()(wave)
    AT.Resample(RATE, 8000)(wave)
    AT.TimeStretch(32, 65, 1.3).double()(spectrum().cdouble())
    AT.PitchShift(RATE, 12)(wave[:, :4000])
    AT.PitchShift(RATE, 12).double()(wave[:, :4000].double())
    AT.Fade(2000, 3000, "half_sine")(wave)
    AT.Vol(0.5, "db")(wave)
    AT.SpectralCentroid(RATE)(wave)
    often(AT.FrequencyMasking(20), spectrum().abs())
    often(AT.SpecAugment(2, 20, 2, 10), spectrum().abs())
    often(AT.SpeedPerturbation(RATE, [0.9, 1.0, 1.1]), wave)
    AT.Vad(RATE)(torch.cat([wave / 1000, wave], 1))
    AT.MVDR()(spectrum(), noise(65, 126).sigmoid(), noise(65, 126, seed=1).sigmoid())
    kaldi.spectrogram(wave)
    kaldi.fbank(wave * 32768, num_mel_bins=80)
    kaldi.fbank(wave, dither=0.1, use_energy=True, snip_edges=False, window_type="hamming", htk_compat=True)
    kaldi.fbank(wave, vtln_warp=1.1, subtract_mean=True, window_type="blackman")
    kaldi.mfcc(wave)
""")

IN_EXTENSIONS = lines("""
    ops.nms(boxes, scores, 0.3)
    ops.nms(boxes.double().round(), scores.double().round(decimals=1), 0.5)
    ops.nms(boxes[:0], scores[:0], 0.5)
    ops.nms(sample()["boxes"], scores[:9], 0.1)
    ops.batched_nms(boxes, scores, labels, 0.2)
    [v2.JPEG((5, 95))(each) for each in (image, image[:1], image[None, :, :33, :17])]
    [files.decode_image(stored(mode, "PNG"), to) for mode in ("L", "LA", "RGB", "RGBA") for to in ("UNCHANGED", "RGB")]
    [files.decode_image(stored(mode, "JPEG"), to) for mode in ("L", "RGB") for to in ("UNCHANGED", "RGB")]
    [files.decode_image(stored("RGB", kind, turn), "RGB", True) for kind in ("JPEG", "PNG") for turn in range(1, 9)]
    from_path(transformers.CLIPImageProcessor())
    AF.lfilter(wave, torch.tensor([1.1, -0.8, 0.3, 0.1]), torch.tensor([0.4, 0.2, 0.1, 0.0]))
    AF.lfilter(wave.double(), noise(2, 3).double() / 9 + 1, noise(2, 3, seed=1).double(), False)
    AF.filtfilt(wave, torch.tensor([1.0, -0.5]), torch.tensor([0.3, 0.2]))
    AF.lowpass_biquad(wave, RATE, 1000)
    AF.highpass_biquad(wave, RATE, 200)
    AF.allpass_biquad(wave, RATE, 500)
    AF.bandpass_biquad(wave, RATE, 500)
    AF.bandreject_biquad(wave, RATE, 500)
    AF.equalizer_biquad(wave, RATE, 800, 6)
    AF.bass_biquad(wave, RATE, 5)
    AF.treble_biquad(wave, RATE, 5)
    AF.deemph_biquad(wave, 44100)
    AF.deemphasis(wave)
    AF.overdrive(wave)
    AF.loudness(wave, RATE)
""")
"""On PyTorch, these run in torchvision's and torchaudio's compiled code."""

MAGNIFYING = lines("""
    torch.stack(often(v1.AugMix(), image))
    torch.stack(often(v2.AugMix(), image))
    torch.stack(often(v2.AugMix(interpolation=Mode.NEAREST), image))
    AT.TimeStretch(32, 65, 1.3)(spectrum())
""")
"""These magnify the last bits of a step, by equalising a warped image or by summing phases to thousands of radians."""

REFUSED = lines("""
    ops.box_iou(boxes[:5, [0, 1, 2, 3, 0]], boxes[:5, [0, 1, 2, 3, 1]], "cxcywhr")
    ops.roi_align(floats[None], [boxes[:3]], 4)
    files.decode_image(stored("RGB", "JPEG"), "GRAY")
    files.decode_image(stored("P", "PNG"), "RGB")
    AF.forced_align(logits[None].log_softmax(-1), torch.tensor([[3]]))
    AF.rnnt_loss(noise(1, 2, 2, 3), *(torch.tensor(each, dtype=torch.int32) for each in ([[1]], [2], [1])))
""")
"""These work on PyTorch."""

_LOGITS_PROCESSORS = lines("""
    TemperatureLogitsWarper(0.7)
    TopKLogitsWarper(20)
    TopPLogitsWarper(0.9)
    TopHLogitsWarper(0.5)
    MinPLogitsWarper(0.05)
    TypicalLogitsWarper(0.8)
    EpsilonLogitsWarper(0.001)
    EtaLogitsWarper(0.001)
    RepetitionPenaltyLogitsProcessor(1.3)
    EncoderRepetitionPenaltyLogitsProcessor(1.3, ids)
    NoRepeatNGramLogitsProcessor(2)
    EncoderNoRepeatNGramLogitsProcessor(2, ids)
    MinLengthLogitsProcessor(30, 2)
    MinNewTokensLengthLogitsProcessor(20, 9, [2, 3])
    SequenceBiasLogitsProcessor([[[4], -2.0], [[1, 7], 3.0]])
    NoBadWordsLogitsProcessor([[4], [1, 7]], 2)
    PrefixConstrainedLogitsProcessor(lambda row, _: [row, 9], 1)
    ForcedBOSTokenLogitsProcessor(1)
    ForcedEOSTokenLogitsProcessor(25, 2)
    InfNanRemoveLogitsProcessor()
    ExponentialDecayLengthPenalty((4, 1.2), 2, 10)
    LogitNormalization()
    SuppressTokensLogitsProcessor([3, 8])
    SuppressTokensAtBeginLogitsProcessor([3, 8], 24)
    AlternatingCodebooksLogitsProcessor(2, 100, 50)
    WhisperTimeStampLogitsProcessor(SimpleNamespace(no_timestamps_token_id=3, eos_token_id=1, bos_token_id=1), 2)
    WatermarkLogitsProcessor(500, "cpu")
    SynthIDTextWatermarkLogitsProcessor(3, [5, 9, 2], 256, 0, 8, "cpu")
""")
TRANSFORMERS = [
    *(f"transformers.{each}(ids, logits)" for each in _LOGITS_PROCESSORS),
    *lines("""
    transformers.set_seed(3)
    transformers.ClassifierFreeGuidanceLogitsProcessor(3)(ids[:1], logits)
    transformers.TopPLogitsWarper(0.9)(ids, logits).softmax(-1).multinomial(3)
    transformers.DetrImageProcessor().post_process_object_detection(detections(), 0.3, [(400, 600)])
    transformers.DetrImageProcessor().post_process_semantic_segmentation(detections(), [(40, 60)])
    transformers.DetrImageProcessor().post_process_panoptic_segmentation(detections(), 0.3, 0.5, 0.05, set())
    transformers.RTDetrImageProcessor().post_process_object_detection(detections(), 0.3, [(400, 600)])
    transformers.Owlv2ImageProcessor().post_process_object_detection(detections(), 0.3, [(400, 600)])
    instances(transformers.Mask2FormerImageProcessor())
    transformers.SegformerImageProcessor()(PHOTO, PHOTO.convert("L"), return_tensors="pt")
    transformers.SamImageProcessor().post_process_masks([noise(1, 3, 64, 64)], [(400, 600)], [(683, 1024)])
    transformers.DPTImageProcessor().post_process_depth_estimation(SimpleNamespace(predicted_depth=floats))
    transformers.CLIPImageProcessor()([np.asarray(PHOTO), np.asarray(OTHER_PHOTO)], return_tensors="np")
    transformers.Qwen2VLVideoProcessor()(torch.stack([image + at for at in range(4)]), return_tensors="pt")
    """),
]

_SCHEDULERS = """
    CMStochasticIterative DDIM CogVideoXDDIM DDIMInverse DDIMParallel DDPM DDPMParallel DEISMultistep DPMSolverMultistep
    DPMSolverMultistepInverse DPMSolverSinglestep EDMDPMSolverMultistep EDMEuler EulerAncestralDiscrete EulerDiscrete
    FlowMatchEulerDiscrete FlowMatchHeunDiscrete FlowMatchLCM HeunDiscrete IPNDM KDPM2AncestralDiscrete KDPM2Discrete
    LCM LMSDiscrete PNDM SASolver TCD UnCLIP UniPCMultistep
"""
DIFFUSERS = [
    *(f"denoise('{name}Scheduler')" for name in _SCHEDULERS.split()),
    *lines("""
    denoise("DDPMScheduler", thresholding=True, beta_schedule="squaredcos_cap_v2")
    denoise("DDIMScheduler", prediction_type="v_prediction", rescale_betas_zero_snr=True, timestep_spacing="trailing")
    denoise("DPMSolverMultistepScheduler", use_karras_sigmas=True, algorithm_type="sde-dpmsolver++")
    denoise("UniPCMultistepScheduler", solver_order=3)
    diffusers.DDPMScheduler().add_noise(noise(2, 4, 8), noise(2, 4, 8, seed=1), torch.tensor([10, 900]))
    diffusers.DDPMScheduler().get_velocity(noise(2, 4, 8), noise(2, 4, 8, seed=1), torch.tensor([10, 900]))
    """),
]


def shipped(kind, ending):
    """The places of all such classes in transformers, read from its files, so that none hides by failing to import."""
    models = Path(importlib.util.find_spec("transformers").origin).with_name("models")
    return [
        f"{path.parent.name}.{path.stem}.{node.name}"
        for path in sorted(models.glob(f"*/{kind}_*.py"))
        for node in ast.parse(path.read_bytes()).body
        if isinstance(node, ast.ClassDef) and node.name.removesuffix("Pil").endswith(ending)
        if path.parent.name != "auto"
    ]


WELL_KNOWN = ("clip.", "detr.", "llava_next.", "qwen2_vl.", "sam2.", "siglip2.", "timm_wrapper.", "vit.")
_USUAL_IMAGES = "()([PHOTO, OTHER_PHOTO], return_tensors='pt')"
_ONE_SHAPE = "chmv2 eomt glpn pp_ocrv5_server_det swin2sr textnet zoedepth"
_OTHER_IMAGES = {
    **dict.fromkeys(_ONE_SHAPE.split(), "()([PHOTO, PHOTO.rotate(180)], return_tensors='pt')"),
    **dict.fromkeys(["layoutlmv2", "layoutlmv3"], "(apply_ocr=False)(PHOTO, return_tensors='pt')"),
    "imagegpt": "(clusters=noise(16, 3).tolist())(PHOTO, return_tensors='pt')",
    "timm_wrapper": "({'input_size': (3, 224, 224), 'crop_pct': 0.95})(PHOTO, return_tensors='pt')",
    "vitmatte": "()(PHOTO, PHOTO.convert('L'), return_tensors='pt')",
    "vitpose": "()(PHOTO, [[[40, 30, 200, 300], [300, 10, 250, 380]]], return_tensors='pt')",
}

IMAGE_PROCESSORS = [
    f"load('{path}')" + _OTHER_IMAGES.get(path.partition(".")[0], _USUAL_IMAGES)
    for path in shipped("image_processing", "ImageProcessor")
]

_OTHER_SOUNDS = {
    **dict.fromkeys(["speech_to_text", "speecht5", "wav2vec2"], "extract({}(), padding=True)"),
    "granite_speech": "{}()(wave)",
    "univnet": "extract({}(), generator=np.random.default_rng(0))",
}
_LEFT_UNTRIED = ("markuplm", "pop2piano", "weathernext2")  # HTML, other packages' analyses of music, and weather maps
FEATURE_EXTRACTORS = [
    _OTHER_SOUNDS.get(path.partition(".")[0], "extract({}())").format(f"load('{path}')")
    for path in shipped("feature_extraction", "FeatureExtractor")
    if not path.startswith(_LEFT_UNTRIED)
]
