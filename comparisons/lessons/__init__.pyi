from .engine.agreement import Agreement as Agreement
from .engine.course import LESSONS as LESSONS
from .engine.exercises import mark as mark
from .engine.figures import panels as panels
from .engine.listings import side_by_side as side_by_side
