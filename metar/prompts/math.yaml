# For a table with `checker: math`.
- user: |
    {{ question }}

    Work it out, and end your reply with the final answer in \boxed{}.
