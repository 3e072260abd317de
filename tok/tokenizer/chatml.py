"""The chat templates of the ChatML presets. They use only Jinja that llama.cpp's own engine runs too."""

TEMPLATE = (
    "{% for message in messages %}"
    "{{ '<|im_start|>' + message['role'] + '\\n' + message['content'] + '<|im_end|>\\n' }}"
    "{% endfor %}"
    "{% if add_generation_prompt %}{{ '<|im_start|>assistant\\n' }}{% endif %}"
)

TOOLS_MARKERS = ("<think>", "</think>", "<tool_call>", "</tool_call>", "<tool_response>", "</tool_response>")

# A turn never depends on later ones, so earlier reasoning stays. Each turn is then trained on in the context in which
# the model will write it, and a server's cache of the prompt stays valid.
TOOLS_TEMPLATE = r"""{%- macro text_of(content) -%}
    {%- if content is string -%}
        {{- content -}}
    {%- elif content is mapping or content is number -%}
        {{- content | tojson -}}
    {%- elif content -%}
        {%- for part in content -%}
            {%- if part['type'] != 'text' -%}
                {{- raise_exception('This chat template takes only text.') -}}
            {%- endif -%}
            {{- part['text'] -}}
        {%- endfor -%}
    {%- endif -%}
{%- endmacro -%}

{%- macro result_of(content) -%}
    {%- set is_list = content is iterable and content is not string and content is not mapping -%}
    {%- set has_text_parts = is_list and content and content[0] is mapping and content[0]['type'] == 'text' -%}
    {%- if content is defined and is_list and not has_text_parts -%}
        {{- content | tojson -}}
    {%- else -%}
        {{- text_of(content) -}}
    {%- endif -%}
{%- endmacro -%}

{%- set has_system = messages and messages[0]['role'] == 'system' -%}
{%- if has_system or tools -%}
    {{- '<|im_start|>system\n' -}}
    {%- if has_system -%}
        {{- text_of(messages[0]['content']) -}}
    {%- endif -%}
    {%- if has_system and tools -%}
        {{- '\n\n' -}}
    {%- endif -%}
    {%- if tools -%}
        {{- 'These tools are available, one per line:\n' -}}
        {%- for tool in tools -%}
            {{- tool | tojson -}}
            {{- '\n' -}}
        {%- endfor -%}
        {{- 'To use one, write a JSON object with its "name" and "arguments" between <tool_call> and </tool_call>.' -}}
    {%- endif -%}
    {{- '<|im_end|>\n' -}}
{%- endif -%}

{%- for message in messages -%}
    {%- if message['role'] == 'assistant' -%}
        {%- set reasoning = message['reasoning_content'] or message['reasoning'] or message['thinking'] -%}
        {%- set text = text_of(message['content']) -%}
        {{- '<|im_start|>assistant\n' -}}
        {%- generation -%}
            {%- if reasoning -%}
                {{- '<think>\n' + reasoning + '\n</think>\n' -}}
            {%- endif -%}
            {{- text -}}
            {%- for call in message['tool_calls'] or [] -%}
                {%- set function = call['function'] or call -%}
                {%- if text or not loop.first -%}
                    {{- '\n' -}}
                {%- endif -%}
                {{- '<tool_call>\n{"name": ' -}}
                {{- function['name'] | tojson -}}
                {{- ', "arguments": ' -}}
                {%- if function['arguments'] and function['arguments'] is string -%}
                    {{- function['arguments'] -}}
                {%- else -%}
                    {{- (function['arguments'] or {}) | tojson -}}
                {%- endif -%}
                {{- '}\n</tool_call>' -}}
            {%- endfor -%}
            {{- '<|im_end|>' -}}
        {%- endgeneration -%}
        {{- '\n' -}}
    {%- elif message['role'] == 'tool' -%}
        {{- '<|im_start|>tool\n<tool_response>\n' -}}
        {{- result_of(message['content']) -}}
        {{- '\n</tool_response><|im_end|>\n' -}}
    {%- elif not (loop.first and has_system) -%}
        {{- '<|im_start|>' + message['role'] + '\n' + text_of(message['content']) + '<|im_end|>\n' -}}
    {%- endif -%}
{%- endfor -%}

{%- if add_generation_prompt -%}
    {{- '<|im_start|>assistant\n' -}}
{%- endif -%}
"""
