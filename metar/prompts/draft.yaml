# Stage 1. What is the same for every answer comes first, where a provider's prefix cache finds it.
- user: |
    Write a riddle that can be solved only by seeing through its metaphors.

    Choose three to five true facts about the answer: its shape, its work, where it comes from,
    what it does to people. Tell each one as if it belonged to something from a distant field.

    For "candle":
    <riddle>I am a pale soldier who wears one golden feather. I stand guard only after dark, and
    each hour of duty takes a little of my height. I weep, and my tears become my boots.</riddle>
    The soldier is the upright wax, the feather the flame, the tears the drips.

    A good riddle:
    - never contains the answer, a part of it, a synonym or a translation;
    - needs thought and everyday knowledge, not trivia or tricks of spelling;
    - has clues that each fit several things, and together fit just one.

    Put the riddle, and nothing else, between <riddle> and </riddle>.

    The answer: {{ answer }}
    {% if description %}
    In this sense: {{ description }}
    {% endif %}
    {% if imagery %}
    Take all the images from this field: {{ imagery }}
    {% endif %}
