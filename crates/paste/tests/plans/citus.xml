<explain xmlns="http://www.postgresql.org/2009/explain">
  <Query>
    <Plan>
      <Node-Type>Custom Scan</Node-Type>
      <Custom-Plan-Provider>Citus Adaptive</Custom-Plan-Provider>
      <Actual-Startup-Time>90.0</Actual-Startup-Time><Actual-Total-Time>91.0</Actual-Total-Time><Actual-Rows>3</Actual-Rows><Actual-Loops>1</Actual-Loops>
      <Distributed-Query>
        <Job>
          <Task-Count>4</Task-Count>
          <Tasks-Shown>One of 4</Tasks-Shown>
          <Tasks>
            <Task>
              <Node>host=w port=5432</Node>
              <Remote-Plan>
                <explain xmlns="http://www.postgresql.org/2009/explain">
                  <Query>
                    <Plan>
                      <Node-Type>Seq Scan</Node-Type><Relation-Name>t_1</Relation-Name><Alias>t</Alias>
                      <Actual-Startup-Time>1.0</Actual-Startup-Time><Actual-Total-Time>80.0</Actual-Total-Time><Actual-Rows>1</Actual-Rows><Actual-Loops>1</Actual-Loops>
                    </Plan>
                    <Planning-Time>0.1</Planning-Time>
                    <Triggers>
                    </Triggers>
                    <Execution-Time>81.0</Execution-Time>
                  </Query>
                </explain>
              </Remote-Plan>
            </Task>
          </Tasks>
        </Job>
      </Distributed-Query>
    </Plan>
    <Planning-Time>1.0</Planning-Time>
    <Execution-Time>92.0</Execution-Time>
  </Query>
</explain>
