# Stage 4. Each of `attempts` is one distinct guess: `guess`, `matches` (it is the intended answer),
# `accepted` (the reviewer's verdict; none if not reviewed) and `analysis`.
- user: |
    A riddle failed its trial with a panel of solvers. Write a better one for the same answer.
    Keep it metaphorical: true facts, each told as if it belonged to something else. It must fit
    this answer alone, and must not contain the answer, a part of it or a synonym.
    Put the new riddle, and nothing else, between <riddle> and </riddle>.

    The answer: {{ answer }}
    {% if description %}
    In this sense: {{ description }}
    {% endif %}
    {% if imagery %}
    Take all the images from this field: {{ imagery }}
    {% endif %}

    The riddle:
    {{ riddle }}

    {% if outcome == "EASY" %}
    It was too easy. Replace its most telling clues with more distant images.
    {% elif outcome == "MULTI" %}
    Another answer fits it too. Add or sharpen a clue that rules the other out.
    {% elif outcome == "UNSOLV" %}
    No solver gave the answer in a way that the reviewer accepted. Mend any clue that is untrue or
    forced, and give one firmer foothold.
    {% elif outcome == "DUPLICATE" %}
    It is too like another riddle for this answer. Start again, with other facts and other words.
    {% elif outcome == "LITERAL" %}
    Too many of its clues are plain statements. Tell each fact through an image.
    {% else %}
    It says its own answer. Leave those words out.
    {% endif %}
    {% for attempt in attempts %}
    - Guessed "{{ attempt.guess }}"
      {%- if attempt.accepted is not none %}, {{ "accepted" if attempt.accepted else "rejected" }} by the reviewer{% endif %}. {{ attempt.analysis or "" }}
    {% endfor %}
