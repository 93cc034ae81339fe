<output_template>
    <result>
    </result>
</output_template>
