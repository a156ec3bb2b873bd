"""The example pipelines. A team's own need its Secrets and reach its services, so no test runs those."""

SHIPPED = {
    "daily_report",
    "hello_world",
    "name_gender",
    "operator_tour",
    "publish_report",
    "seoul_corona",
    "seoul_culture",
    "seoul_subway",
    "weather_forecast",
}
