"""Seoul Museum of Art's exhibitions, and Korean restaurants. Fetches the present: to repair, start a new run."""

from dagkit import pipeline, seoul_dataset

with pipeline("seoul_culture", schedule="0 5 * * *", timezone="Asia/Seoul", owner="data"):
    seoul_dataset("ListExhibitionOfSeoulMOAInfo", "exhibitions")
    seoul_dataset("SebcKoreanRestaurantsKor", "korean_restaurants")
