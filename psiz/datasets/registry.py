"""What each data set is, whom to credit, and where its files are."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from psiz.datasets import formats

SIMULATED_COLORS = Path(__file__).with_name("simulated-colors.csv")


class Download(NamedTuple):
    path: str  # under PSIZ_DATA, and under the cache
    url: str
    sha256: str
    n_byte: int
    unpacked_path: str | None = None  # a copy in another form, which PSIZ_DATA may hold instead


@dataclass(frozen=True)
class Dataset:
    name: str
    kind: str
    n_stimuli: int | None
    n_trial: int | None
    description: str
    credit: str
    licence: str
    downloads: tuple[Download, ...]
    reader: Callable[..., Any] = formats.read_export
    options: Mapping[str, Any] = field(default_factory=dict)  # for the reader
    parts: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # more, for each part
    aliases: tuple[str, ...] = ()


_GITHUB = "https://raw.githubusercontent.com"
_BRM = f"{_GITHUB}/roads/psiz-brm/2d0acffbc254169143e5f6e26c3ea5f680bf70ce"
_TRIPLET_TOOLS = (
    f"{_GITHUB}/Knowledge-and-Concepts-Lab/tripletTools/e9dfcd7a36eb5774b5d3338eec2b3211bc11acb3"
)
_SALMON = f"{_GITHUB}/stsievert/salmon/3e92c9c6c364c0a15a6f344607324b8f83d914eb"
_MATERIAL = (
    f"{_GITHUB}/mlagunas/material-appearance-similarity/e5fccab94462f8b245e29818a31e83253369db6e"
)
_VIDEOS = (
    f"{_GITHUB}/garciakathy/similarity-judgments-finetuning"
    "/093ffeaf9e03fcf18ef2e78708ab9356bca76137"
)
_SIMDOC = f"{_GITHUB}/saist1993/SimDoc/c5930881bbf441d908ea55ccd843b6fe84361743"

_ROADS_2019 = (
    "Roads & Mozer (2019), Obtaining psychological embeddings through joint kernel and metric "
    "learning, Behavior Research Methods 51, doi:10.3758/s13428-019-01285-3"
)
_SIEVERT = "Scott Sievert and the Salmon contributors"
_BRM_DATA = "Distributed with " + _ROADS_2019

DATASETS = (
    Dataset(
        "simulated-colors",
        "rank",
        40,
        2_400,
        "Named colours judged by 30 simulated participants, 2 of whom click at random",
        "Simulated for psiz; no person gave these answers",
        "Apache-2.0",
        (),
    ),
    Dataset(
        "birds-16",
        "rank",
        208,
        16_292,
        "Photographs of 16 bird species; 8-rank-2 and 2-rank-1",
        _ROADS_2019,
        "none stated",
        (
            Download(
                "birds-16/obs.hdf5",
                f"{_BRM}/datasets/birds-16/obs.hdf5",
                "7cf1e8f1ec6dfbc9cb1418e8be36c81a8556757cd5d755223c9d913034c91e33",
                741_444,
            ),
            Download(
                "birds-16/display_info.txt",
                f"{_BRM}/datasets/birds-16/display_info.txt",
                "e98a0891f76d4ba1ad05e9f139184c1980be5a0357a513f22870be460265d5f7",
                515_510,
            ),
        ),
        formats.read_birds,
    ),
    Dataset(
        "birds-12",
        "rank",
        156,
        12_253,
        "12 of those species; its trials are also in birds-16",
        _ROADS_2019,
        "none stated",
        (
            Download(
                "birds-12/obs.hdf5",
                f"{_BRM}/datasets/birds-12/obs.hdf5",
                "c60cdeeb48121db98f800421e0cf91b8257922542c2a1e3382c26e3c9e1de85f",
                559_689,
            ),
            Download(
                "birds-12/display_info.txt",
                f"{_BRM}/datasets/birds-12/display_info.txt",
                "ea1988d68ee5c9ec0aeddbf10688f68dd1103f0048f2c77c98c384d556468a8a",
                384_988,
            ),
            Download(
                "birds-12/album_info.txt",
                f"{_BRM}/datasets/birds-12/album_info.txt",
                "c79f9024e9f5b6d108d7b236745a679781a4ff291e607fa72a766794b2e5d0de",
                17_203,
            ),
        ),
        formats.read_birds,
    ),
    Dataset(
        "rocks",
        "rank",
        360,
        10_798,
        "The rock images of Nosofsky and colleagues (2016)",
        _BRM_DATA,
        "none stated",
        (
            Download(
                "rocks/obs.hdf5",
                f"{_BRM}/datasets/rocks_Nosofsky_etal_2016/obs.hdf5",
                "8f4051f6a0f8dd84e841042f49c918818ba60cba153e6a939233a9068376b549",
                494_214,
            ),
            Download(
                "rocks/display_info.txt",
                f"{_BRM}/datasets/rocks_Nosofsky_etal_2016/display_info.txt",
                "92bf83c21d9338dae5e55fdd161b2e3442f5e973e49ea2500bdc6170f5c8f014",
                366_568,
            ),
        ),
        formats.read_displays,
        aliases=("rocks_Nosofsky_etal_2016",),
    ),
    Dataset(
        "lesions",
        "rank",
        237,
        6_726,
        "Images of skin lesions",
        _BRM_DATA,
        "none stated",
        (
            Download(
                "lesions/obs.hdf5",
                f"{_BRM}/datasets/lesions/obs.hdf5",
                "feb657c1632d093ff6f2fcc5396fcdaedf4ec1f9c87b125fbc187b2858d7e473",
                310_974,
            ),
            Download(
                "lesions/display_info.txt",
                f"{_BRM}/datasets/lesions/display_info.txt",
                "f0c1e51d5ab40b392b444b546d4966dcd6a950b76cedba87eba6e06289684460",
                176_049,
            ),
        ),
        formats.read_displays,
        aliases=("skin_lesions",),
    ),
    Dataset(
        "faces-cfd36",
        "rank",
        36,
        39_468,
        "Triplets of Chicago Face Database photographs, 1,012 by each of 39 people",
        "Timothy Rogers and the Knowledge and Concepts Lab, R package tripletTools",
        "MIT",
        (
            Download(
                "faces-cfd36/cfd36_triplets_individual.csv",
                f"{_TRIPLET_TOOLS}/inst/extdata/cfd36_triplets_individual.csv",
                "988c0652433e79d288096edc7b5148274d7e24a8db09d31c32440c3f2cd6b58f",
                3_983_700,
                "faces-cfd36/cfd36_triplets_individual.csv.gz",
            ),
        ),
        parts={
            "train": {"drop": {"sampleSet": ["test"]}},
            "test": {"drop": {"sampleSet": ["train", "NA"]}},
        },
    ),
    Dataset(
        "alien-eggs",
        "rank",
        30,
        20_086,
        "Triplets of synthetic egg shapes, collected with NEXT by random and adaptive sampling",
        "Jamieson, Jain, Fernandez, Glattard & Nowak (2015), NEXT: A system for real-world "
        f"development, evaluation, and application of active learning, NeurIPS; from {_SIEVERT}",
        "BSD-3-Clause",
        (
            Download(
                "alien-eggs/next-fig3.json.zip",
                f"{_SALMON}/examples/alien-eggs/response-model-n%3D30/next-fig3.json.zip",
                "401565d2f6ede329412646e6c837a1dd913b4f4ad28e8ed135768b71f25cc02c",
                1_304_399,
                "alien-eggs/next_responses.csv",
            ),
        ),
    ),
    Dataset(
        "alien-eggs-salmon",
        "rank",
        30,
        998,
        "A later run on those shapes, collected with Salmon; it numbers them differently",
        _SIEVERT,
        "BSD-3-Clause",
        (
            Download(
                "alien-eggs/responses.csv.zip",
                f"{_SALMON}/tests/data/responses.csv.zip",
                "0785290cb7605364bfc2fc882d53b6659e59df2af34e2fd16cbf9f7beafddd56",
                56_315,
                "alien-eggs/salmon_responses.csv",
            ),
        ),
        options={"errors": "skip"},
    ),
    Dataset(
        "material",
        "rank",
        100,
        104_692,
        "Triplets of rendered materials, one trial for each vote",
        "Lagunas, Malpica, Serrano, Garces, Gutierrez & Masia (2019), A similarity measure for "
        "material appearance, ACM Transactions on Graphics 38(4)",
        "GPL-2.0",
        (
            Download(
                "material/answers_processed_train.json",
                f"{_MATERIAL}/data/answers_processed_train.json",
                "eafd46b57a8220d7b650961dd119faabf30424620828eb37a7d00b0390085214",
                3_271_384,
            ),
            Download(
                "material/answers_processed_test.json",
                f"{_MATERIAL}/data/answers_processed_test.json",
                "8705e1d38f9762da6a66ab4b26fb691aacdea706692ebfe2ef206262de979def",
                430_200,
            ),
        ),
        parts={"train": {"only": 0}, "test": {"only": 1}},
    ),
    Dataset(
        "social-videos",
        "oddoneout",
        250,
        49_484,
        "The odd one among three clips of people interacting",
        "Kathy Garcia and colleagues (2025), Aligning video models with human social judgments "
        "via behavior-guided fine-tuning, arXiv:2510.01502",
        "none stated",
        (
            Download(
                "social-videos/all_triplets.csv",
                f"{_VIDEOS}/data/interim/similarity/all_triplets.csv",
                "46b88e5921ed1f032dc97f05d24cbd2bf71a783ba9deca91593b8900ee62444e",
                2_929_807,
            ),
        ),
    ),
    Dataset(
        "lee-documents",
        "rate",
        50,
        12_226,
        "Similarity of short news stories, from 1 to 5",
        "Lee, Pincombe & Welsh (2005), An empirical evaluation of models of text document "
        "similarity, Proceedings of the 27th Cognitive Science Society conference, 1254-1259",
        "none stated",
        (
            Download(
                "lee-documents/LeePincombeWelshData.csv",
                f"{_SIMDOC}/evaluation_dataset/LeePincombeWelsh/LeePincombeWelshData.csv",
                "e934accc70ea488958e343544424c4e0deb6272b670d9b2c1d74a525d2886429",
                207_036,
            ),
        ),
        options={"scale": (1, 5)},
    ),
    Dataset(
        "birds16_rank2019",
        "rank",
        None,
        None,
        "Bird photographs, as released in PsiZ Datasets",
        f"The PsiZ Datasets authors; {_ROADS_2019}",
        "unknown",
        (
            Download(
                "birds16_rank2019/birds16_rank2019.zip",
                "https://osf.io/43rmk/download",
                "42aadb6718ba53d3137f8e586230e48ce66a1bb5df76b2c8ca781823731c1933",
                1_671_961,
            ),
        ),
        formats.read_sequences,
    ),
    Dataset(
        "skin_lesions2018_rank2018",
        "rank",
        None,
        None,
        "Images of skin lesions, as released in PsiZ Datasets",
        "The PsiZ Datasets authors; Roads, Xu, Robinson & Tanaka (2018), "
        "doi:10.1186/s41235-018-0131-6",
        "unknown",
        (
            Download(
                "skin_lesions2018_rank2018/skin_lesions2018_rank2018.zip",
                "https://osf.io/3hs8u/download",
                "26bc59187b8461b0002f39cd36ff6a1484572aac4fbed4b58fcb1f9f6a99d009",
                912_911,
            ),
        ),
        formats.read_sequences,
    ),
    Dataset(
        "ilsvrc2012_val_hsj",
        "rank",
        None,
        None,
        "ImageNet validation images, as released in PsiZ Datasets",
        "The PsiZ Datasets authors; Roads & Love (2021), doi:10.1109/CVPR46437.2021.00355",
        "unknown",
        (
            Download(
                "ilsvrc2012_val_hsj/ilsvrc2012_val_hsj.zip",
                "https://osf.io/7ck3s/download",
                "484656b0fa786a30d97b586aa2a951abaa9710de9e23191bd7fbbddebc09b158",
                66_260_902,
            ),
        ),
        formats.read_sequences,
        parts={"train": {"folder": "train_seqs"}, "test": {"folder": "test_seqs"}},
    ),
)
