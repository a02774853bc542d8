<doxygenlayout version="1.0">
  <!-- The reference follows the manual as one branch of the tree. -->
  <navindex>
    <tab type="mainpage" visible="yes" title=""/>
    <tab type="pages" visible="yes" title=""/>
    <tab type="classlist" visible="yes" title="API: classes" intro="The public classes and structs."/>
    <tab type="namespacelist" visible="yes" title="API: namespaces" intro="Each namespace lists its functions, enumerations, aliases and constants."/>
    <tab type="filelist" visible="yes" title="API: headers" intro="Each header lists what it declares, macros included."/>
    <tab type="classmembers" visible="yes" title="API: index of members"/>
  </navindex>
  <!-- A class's description and example come before the list of its members. -->
  <class>
    <includes visible="yes"/>
    <detaileddescription title="Description"/>
    <inheritancegraph visible="yes"/>
    <memberdecl>
      <nestedclasses visible="yes" title=""/>
      <publictypes title=""/>
      <publicattributes title=""/>
      <publicstaticattributes title=""/>
      <publicmethods title=""/>
      <publicstaticmethods title=""/>
      <protectedtypes title=""/>
      <protectedmethods title=""/>
      <protectedattributes title=""/>
      <friends title=""/>
      <related title="" subtitle=""/>
      <membergroups visible="yes"/>
    </memberdecl>
    <memberdef>
      <typedefs title=""/>
      <enums title=""/>
      <variables title=""/>
      <constructors title=""/>
      <functions title=""/>
      <related title=""/>
    </memberdef>
    <allmemberslink visible="yes"/>
  </class>
  <!-- A folder lists no folders, so that detail/ stays out of sight. -->
  <directory>
    <memberdecl>
      <files visible="yes"/>
    </memberdecl>
  </directory>
</doxygenlayout>
