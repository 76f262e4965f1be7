import pytest
from PIL import Image
from skimage import data


@pytest.fixture
def originals(tmp_path):
    """A folder with a colour PNG and a grey JPEG, whose sides are no multiples of 2 or 3."""
    folder = tmp_path / "originals"
    folder.mkdir()
    Image.fromarray(data.coffee()[200:297, 300:421]).save(folder / "cup.png")
    Image.fromarray(data.camera()[100:197, 200:321]).save(folder / "man.jpg", quality=98)
    return folder
