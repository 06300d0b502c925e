"""What lets one model cover several separations and fibers: the same features, with a scale and a cut for each."""

from pydantic import Field

from ..core.arrays import FloatArray, StoredFloat32, StoredFloat64
from ..core.value import Value


class SettingMap(Value):
    """Before the views, `gain` and `offset` bring the setting's mean spectrum to that of all the settings.

    After the head, the log-likelihoods are multiplied by `slope`, and `bias` is added.
    """

    gain: StoredFloat32  # for each pixel
    offset: StoredFloat32
    slope: float = Field(gt=0)  # small where the setting carries little signal
    bias: StoredFloat64  # for each class

    def levelled(self, spectra: FloatArray) -> FloatArray:
        return spectra * self.gain + self.offset
