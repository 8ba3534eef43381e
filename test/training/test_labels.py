import zipfile

import pytest

from headpose_ros import HeadPoseError
from training.packs.labels import ANGLES, parse_labels
from training.packs.pack import Pack

CLEAN = "file,yaw,pitch,roll,split\na.jpg,1.5,-2,3,train\nb/c.jpg,10.25,0,0,val\n"


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        "My cabin file\n\n" + CLEAN.replace("\na", "\n,,,,\n\na"),
        'sep=;\n"File";Yaw;PITCH;Roll ;Split;\na.jpg;1,5;-2;3;Train;\nb\\c.jpg;10,25;0;0;VAL;\n',
    ],
)
def test_a_spreadsheets_file_reads_as_the_clean_one(text):
    labels = parse_labels(text.encode(), "labels.csv")
    assert labels.numbers(*ANGLES).tolist() == [[1.5, -2, 3], [10.25, 0, 0]]
    assert labels.split("val").words("file").tolist() == ["b/c.jpg"]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("d.jpg,left,0,0", "yaw is 'left'"),
        ("d.jpg,1,nan,0", "pitch is 'nan'"),
        ("d.jpg,1,,0", "'pitch' is missing"),
        (",1,2,3", "'file' is empty"),
        ("d.jpg,1,5,2,3,train", "more cells"),
        ('d.jpg,"1,234",2,3', "two ways"),
        ("d.jpg,1,2,3,validation", "split is 'validation'"),
    ],
)
def test_a_bad_row_is_named_by_its_line(row, cause):
    with pytest.raises(HeadPoseError, match=f"labels.csv, line 6: .*{cause}"):
        parse_labels(f"A title\n{CLEAN}\n{row}\n".encode(), "labels.csv")


def test_a_pack_is_a_zip_a_zipped_folder_or_a_folder(faces, tmp_path):
    with zipfile.ZipFile(faces) as flat, zipfile.ZipFile(tmp_path / "nested.zip", "w") as nested:
        flat.extractall(tmp_path / "folder")
        for name in flat.namelist():
            nested.writestr(f"faces/{name}", flat.read(name))
    for path in (faces, tmp_path / "nested.zip", tmp_path / "folder"):
        assert [image.shape for image, _ in Pack(path).photos("val")] == [(128, 128)] * 4
    (tmp_path / "folder/2.jpg").unlink()
    with pytest.raises(HeadPoseError, match=r"no readable '2\.jpg'"):
        list(Pack(tmp_path / "folder").photos("val"))


@pytest.mark.parametrize("rows", [20, 20_000])
@pytest.mark.parametrize("closed_at", [None, 15])
def test_an_unclosed_quote_names_its_line(rows, closed_at):
    lines = ["file,x0,y0,x1,y1,note", *(f"{n}.jpg,1,2,30,40,fine" for n in range(rows))]
    lines[11] = '10.jpg,1,2,30,40,"odd'
    if closed_at:
        lines[closed_at] += '"'
    with pytest.raises(HeadPoseError, match="line 12: a quote is not closed"):
        parse_labels("\n".join(lines).encode(), "labels.csv")


def test_a_note_may_span_lines():
    text = 'file,x0,y0,x1,y1,note\na.jpg,1,2,30,40,"odd,\nand blurred"\nb.jpg,1,2,30,40,\n'
    assert len(parse_labels(text.encode(), "labels.csv")) == 2
